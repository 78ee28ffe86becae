! Plans a helix, applies the plan, and compares some potentials with the direct sum.
!
!   gfortran $(pkg-config --variable=fortran_module fmm) product.f90 $(pkg-config --libs fmm)
program helix
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use fmm
  implicit none
  integer, parameter :: n = 20000, stride = 100
  real(dp), parameter :: tol = 1e-4_dp, pi = acos(-1.0_dp)
  complex(dp), parameter :: k = (12.5_dp, 0.0_dp), i_unit = (0.0_dp, 1.0_dp)
  real(dp) :: points(3, n), r, error
  complex(dp) :: charges(n), potentials(n), exact(n/stride)
  type(fmm_plan) :: plan
  character(200) :: message
  integer :: i, j, stat

  do i = 0, n - 1
    points(:, i + 1) = [cos(0.05_dp*i), sin(0.05_dp*i), 2.0_dp*i/n]
    charges(i + 1) = exp(i_unit*0.37_dp*i*i)
  end do

  call fmm_build(plan, points, k, stat, message, tol=tol)
  if (stat /= fmm_ok) error stop trim(message)
  call fmm_apply(plan, potentials, charges, stat, message)
  if (stat /= fmm_ok) error stop trim(message)
  call fmm_free(plan, stat)

  exact = 0
  do i = 1, size(exact)
    do j = 1, n
      r = norm2(points(:, i*stride) - points(:, j))
      if (r > 0) exact(i) = exact(i) + charges(j)*exp(i_unit*k*r)/(4*pi*r)
    end do
  end do
  error = norm2(abs(potentials(stride::stride) - exact))/norm2(abs(exact))
  print '(a, f0.4, sp, f0.4, ss, a, es8.1)', "Fortran: v(1) = ", potentials(1), "i, relative error", error
  if (.not. error <= tol) error stop "over the tolerance"
end program
