! The module's array layouts, through the adjoint identity, and its refusals.
program module_test
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use fmm
  implicit none
  integer, parameter :: n = 60, m = 40, rhs = 2
  real(dp) :: sources(3, n), targets(3, m)
  complex(dp) :: u(rhs, n), d(rhs, 3, n), v(rhs, m), g(rhs, 3, m), u_back(rhs, n), d_back(rhs, 3, n), v_one(m), g_one(3, m)
  type(fmm_plan) :: plan
  type(fmm_info) :: info
  character(200) :: message = ""
  real(dp) :: square
  integer :: i, stat

  sources = reshape([(sin(0.7_dp*i*i), i=1, size(sources))], shape(sources))
  targets = reshape([(3 + cos(0.3_dp*i*i), i=1, size(targets))], shape(targets))
  u = reshape([(exp(cmplx(0, i*i, dp)), i=1, size(u))], shape(u))
  d = reshape([(exp(cmplx(0, 3*i*i, dp)), i=1, size(d))], shape(d))

  call fmm_build(plan, sources, (2.0_dp, 0.1_dp), stat, message, tol=1e-9_dp, targets=targets, &
                 dipoles=.true., gradient=.true., rhs=rhs, workers=1)
  call expect(stat == fmm_ok, "build")
  call fmm_save(plan, "module.plan  ", stat, message)
  call fmm_free(plan, stat)
  call fmm_load(plan, "module.plan", stat, message)
  call fmm_prepare(plan, stat, message)
  call fmm_get_info(plan, info, stat, message)
  call expect(stat == fmm_ok .and. info%n_targets == m .and. info%rhs == rhs .and. info%workers == 1, "info")

  call fmm_eval(plan, stat, message, potentials=v, gradients=g, charges=u, dipoles=d)
  call fmm_adjoint(plan, stat, message, out_scalar=u_back, out_vector=d_back, in_scalar=v, in_vector=g)
  square = sum(abs(v)**2) + sum(abs(g)**2)
  call expect(stat == fmm_ok .and. abs(sum(conjg(u)*u_back) + sum(conjg(d)*d_back) - square) < 1e-8_dp*square, "adjoint")

  call fmm_eval(plan, stat, message, potentials=v_one, gradients=g_one, charges=u(2, :), dipoles=d(2, :, :))
  call expect(stat == fmm_ok .and. sum(abs(v_one - v(2, :))) + sum(abs(g_one - g(2, :, :))) < 1e-7_dp, "sections")

  call fmm_apply(plan, v_one, u, stat, message)
  call expect(stat == fmm_error_argument .and. index(message, "(rhs, 40)") > 0, "a short output")
  call fmm_apply(plan, v, transpose(u), stat, message)
  call expect(stat == fmm_error_argument .and. index(message, "(rhs, 60)") > 0, "a transposed input")
  call fmm_free(plan, stat)
  call fmm_load(plan, "no-such.plan", stat, message)
  call expect(stat == fmm_error_file .and. index(message, "no-such.plan") > 0, "a missing file")
  print '(a)', "Fortran module: ok"

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what//": "//trim(message)
  end subroutine
end program
