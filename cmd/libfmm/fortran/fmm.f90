! The planned multipole product for the 3D Helmholtz equation, over libfmm.
! Compile this file with your program, as Fortran 2018. See fmm.h for the operator.
!
! Points are (3, n). Charges and potentials are (n) or (rhs, n). Dipoles and
! gradients are (3, n) or (rhs, 3, n). Every call sets stat, which is fmm_ok on
! success, and on failure the optional errmsg.
module fmm
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: fmm_build, fmm_save, fmm_load, fmm_prepare, fmm_get_info, fmm_apply, fmm_eval, fmm_adjoint, fmm_free

  integer, parameter, public :: fmm_ok = 0, fmm_error_argument = 1, fmm_error_file = 2, &
                                fmm_error_internal = 3, fmm_error_forked = 4

  type, public :: fmm_plan
    integer(c_int64_t) :: handle = 0
  end type

  type, public, bind(c) :: fmm_info
    integer(c_int64_t) :: n_sources, n_targets
    real(c_double) :: k_real, k_imag, tol, measured_error, predicted_seconds
    integer(c_int64_t) :: predicted_bytes
    integer(c_int32_t) :: dipoles, gradient, rhs, workers
  end type

  type, bind(c) :: options_type
    real(c_double) :: tol = 0
    integer(c_int64_t) :: n_targets = 0
    type(c_ptr) :: targets = c_null_ptr, platform = c_null_ptr
    integer(c_int32_t) :: dipoles = 0, gradient = 0, rhs = 0, workers = 0
  end type

  abstract interface
    integer(c_int) function on_plan(plan) bind(c)
      import
      integer(c_int64_t), value :: plan
    end function

    integer(c_int) function on_fields(plan, rhs, out_scalar, out_vector, in_scalar, in_vector) bind(c)
      import
      integer(c_int64_t), value :: plan, rhs
      type(c_ptr), value :: out_scalar, out_vector, in_scalar, in_vector
    end function
  end interface

  procedure(on_plan), bind(c, name="fmm_prepare") :: c_prepare
  procedure(on_plan), bind(c, name="fmm_free") :: c_free
  procedure(on_fields), bind(c, name="fmm_eval") :: c_eval
  procedure(on_fields), bind(c, name="fmm_adjoint") :: c_adjoint

  interface
    integer(c_int) function c_build(plan, n, sources, k_real, k_imag, options) bind(c, name="fmm_build")
      import
      integer(c_int64_t), intent(out) :: plan
      integer(c_int64_t), value :: n
      real(c_double), intent(in) :: sources(*)
      real(c_double), value :: k_real, k_imag
      type(options_type), intent(in) :: options
    end function

    integer(c_int) function c_save(plan, path) bind(c, name="fmm_save")
      import
      integer(c_int64_t), value :: plan
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_load(plan, path) bind(c, name="fmm_load")
      import
      integer(c_int64_t), intent(out) :: plan
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function c_get_info(plan, info) bind(c, name="fmm_get_info")
      import
      integer(c_int64_t), value :: plan
      type(fmm_info), intent(out) :: info
    end function

    type(c_ptr) function c_last_error() bind(c, name="fmm_last_error")
      import
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine fmm_build(plan, sources, k, stat, errmsg, tol, targets, dipoles, gradient, rhs, workers, platform)
    type(fmm_plan), intent(out) :: plan
    real(c_double), intent(in), contiguous :: sources(:, :)
    complex(c_double_complex), intent(in) :: k
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), intent(in), optional :: tol
    real(c_double), intent(in), optional, contiguous, target :: targets(:, :)
    logical, intent(in), optional :: dipoles, gradient
    integer, intent(in), optional :: rhs, workers
    character(*), intent(in), optional :: platform
    type(options_type) :: options
    character(:, kind=c_char), allocatable, target :: path

    stat = fmm_ok
    if (size(sources, 1) /= 3) call refuse("sources must have the shape (3, n)", stat, errmsg)
    if (present(targets)) then
      if (size(targets, 1) /= 3 .or. size(targets, 2) == 0) call refuse("targets must have the shape (3, n)", stat, errmsg)
      options%n_targets = size(targets, 2, c_int64_t)
      if (stat == fmm_ok) options%targets = c_loc(targets)
    end if
    if (stat /= fmm_ok) return
    if (present(tol)) options%tol = tol
    if (present(dipoles)) options%dipoles = merge(1, 0, dipoles)
    if (present(gradient)) options%gradient = merge(1, 0, gradient)
    if (present(rhs)) options%rhs = int(rhs, c_int32_t)
    if (present(workers)) options%workers = int(workers, c_int32_t)
    if (present(platform)) then
      path = trim(platform)//c_null_char
      options%platform = c_loc(path)
    end if
    call report(c_build(plan%handle, size(sources, 2, c_int64_t), sources, real(k), aimag(k), options), stat, errmsg)
  end subroutine

  subroutine fmm_save(plan, path, stat, errmsg)
    type(fmm_plan), intent(in) :: plan
    character(*), intent(in) :: path
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_save(plan%handle, trim(path)//c_null_char), stat, errmsg)
  end subroutine

  subroutine fmm_load(plan, path, stat, errmsg)
    type(fmm_plan), intent(out) :: plan
    character(*), intent(in) :: path
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_load(plan%handle, trim(path)//c_null_char), stat, errmsg)
  end subroutine

  subroutine fmm_prepare(plan, stat, errmsg)
    type(fmm_plan), intent(in) :: plan
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_prepare(plan%handle), stat, errmsg)
  end subroutine

  subroutine fmm_get_info(plan, info, stat, errmsg)
    type(fmm_plan), intent(in) :: plan
    type(fmm_info), intent(out) :: info
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_get_info(plan%handle, info), stat, errmsg)
  end subroutine

  subroutine fmm_free(plan, stat, errmsg)
    type(fmm_plan), intent(inout) :: plan
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    call report(c_free(plan%handle), stat, errmsg)
    plan%handle = 0
  end subroutine

  ! potentials = G charges.
  subroutine fmm_apply(plan, potentials, charges, stat, errmsg)
    type(fmm_plan), intent(in) :: plan
    complex(c_double_complex), intent(inout), contiguous :: potentials(..)
    complex(c_double_complex), intent(in), contiguous :: charges(..)
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    call multiply(plan, .false., stat, errmsg, out_scalar=potentials, in_scalar=charges)
  end subroutine

  ! The whole operator. Give at least one output and one input.
  subroutine fmm_eval(plan, stat, errmsg, potentials, gradients, charges, dipoles)
    type(fmm_plan), intent(in) :: plan
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    complex(c_double_complex), intent(inout), optional, contiguous :: potentials(..), gradients(..)
    complex(c_double_complex), intent(in), optional, contiguous :: charges(..), dipoles(..)
    call multiply(plan, .false., stat, errmsg, potentials, gradients, charges, dipoles)
  end subroutine

  ! The conjugate transpose of fmm_eval, from the targets to the sources.
  subroutine fmm_adjoint(plan, stat, errmsg, out_scalar, out_vector, in_scalar, in_vector)
    type(fmm_plan), intent(in) :: plan
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    complex(c_double_complex), intent(inout), optional, contiguous :: out_scalar(..), out_vector(..)
    complex(c_double_complex), intent(in), optional, contiguous :: in_scalar(..), in_vector(..)
    call multiply(plan, .true., stat, errmsg, out_scalar, out_vector, in_scalar, in_vector)
  end subroutine

  subroutine multiply(plan, adjoint, stat, errmsg, out_scalar, out_vector, in_scalar, in_vector)
    type(fmm_plan), intent(in) :: plan
    logical, intent(in) :: adjoint
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    complex(c_double_complex), intent(inout), optional, contiguous, target :: out_scalar(..), out_vector(..)
    complex(c_double_complex), intent(in), optional, contiguous, target :: in_scalar(..), in_vector(..)
    type(fmm_info) :: info
    type(c_ptr) :: address(4)
    integer(c_int64_t) :: from, to, rhs

    call fmm_get_info(plan, info, stat, errmsg)
    if (stat /= fmm_ok) return
    from = merge(info%n_targets, info%n_sources, adjoint)
    to = merge(info%n_sources, info%n_targets, adjoint)
    rhs = 0
    address = c_null_ptr
    if (present(in_scalar)) call take(3, "scalar input", in_scalar, [from])
    if (present(in_vector)) call take(4, "vector input", in_vector, [3_c_int64_t, from])
    if (present(out_scalar)) call take(1, "scalar output", out_scalar, [to])
    if (present(out_vector)) call take(2, "vector output", out_vector, [3_c_int64_t, to])
    if (stat /= fmm_ok) return
    rhs = max(rhs, 1_c_int64_t)
    if (adjoint) then
      call report(c_adjoint(plan%handle, rhs, address(1), address(2), address(3), address(4)), stat, errmsg)
    else
      call report(c_eval(plan%handle, rhs, address(1), address(2), address(3), address(4)), stat, errmsg)
    end if

  contains

    ! Takes an array whose last extents are tail, and whose right-hand sides agree with the others'.
    subroutine take(place, name, array, tail)
      integer, intent(in) :: place
      character(*), intent(in) :: name
      complex(c_double_complex), intent(in), target :: array(..)
      integer(c_int64_t), intent(in) :: tail(:)
      integer(c_int64_t) :: extents(rank(array)), sides
      character(200) :: message
      integer :: leading

      if (stat /= fmm_ok) return
      extents = shape(array, c_int64_t)
      leading = size(extents) - size(tail)
      if (leading == 0 .or. leading == 1) then
        sides = product(extents(:leading))
        if (rhs == 0) rhs = sides
        if (all(extents(leading + 1:) == tail) .and. sides == rhs .and. sides > 0) then
          address(place) = c_loc(array)
          return
        end if
      end if
      write (message, '(3a, *(:, ", ", i0))') "the ", name, " must have the shape (rhs", tail
      call refuse(trim(message)//"), with the same rhs as the other arrays", stat, errmsg)
    end subroutine
  end subroutine

  subroutine refuse(message, stat, errmsg)
    character(*), intent(in) :: message
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    stat = fmm_error_argument
    if (present(errmsg)) errmsg = message
  end subroutine

  subroutine report(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out) :: stat
    character(*), intent(inout), optional :: errmsg
    character(kind=c_char), pointer :: text(:)
    integer :: i

    stat = status
    if (stat == fmm_ok .or. .not. present(errmsg)) return
    call c_f_pointer(c_last_error(), text, [strlen(c_last_error())])
    errmsg = ""
    do i = 1, min(size(text), len(errmsg))
      errmsg(i:i) = text(i)
    end do
  end subroutine

end module
