! The Fortran side of the check harness. See docs/reproducers.md.
! It is compiled without the flags under test, and needs no C compiler.
module culprit
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64, output_unit
  implicit none
  private
  public :: culprit_check, culprit_skip

  interface culprit_check
    module procedure check_i32, check_i64, check_f32, check_f64
  end interface

contains

  ! The agent reads checks from a file, so that a program's own output cannot drown or split them.
  subroutine report(line)
    character(*), intent(in) :: line
    character(4096) :: path
    integer :: status, out

    call get_environment_variable('CULPRIT_CHECKS', path, status=status)
    if (status /= 0) then
      write (output_unit, '(a)') line
      return
    end if
    open (newunit=out, file=trim(path), position='append', action='write', iostat=status)
    if (status == 0) write (out, '(a)', iostat=status) line
    if (status == 0) close (out, iostat=status)
    ! A full disk must not look like a missing value: the agent takes this status for a skip.
    if (status /= 0) stop 125
  end subroutine

  subroutine report_32(name, kind_name, bits)
    character(*), intent(in) :: name, kind_name
    integer(int32), intent(in) :: bits
    character(8) :: digits

    write (digits, '(z8.8)') bits
    call report('culprit-check '//trim(name)//' '//kind_name//' 0x'//digits)
  end subroutine

  subroutine report_64(name, kind_name, bits)
    character(*), intent(in) :: name, kind_name
    integer(int64), intent(in) :: bits
    character(16) :: digits

    write (digits, '(z16.16)') bits
    call report('culprit-check '//trim(name)//' '//kind_name//' 0x'//digits)
  end subroutine

  subroutine check_i32(name, value)
    character(*), intent(in) :: name
    integer(int32), intent(in) :: value

    call report_32(name, 'i32', value)
  end subroutine

  subroutine check_i64(name, value)
    character(*), intent(in) :: name
    integer(int64), intent(in) :: value

    call report_64(name, 'i64', value)
  end subroutine

  subroutine check_f32(name, value)
    character(*), intent(in) :: name
    real(real32), intent(in) :: value

    call report_32(name, 'f32', transfer(value, 0_int32))
  end subroutine

  subroutine check_f64(name, value)
    character(*), intent(in) :: name
    real(real64), intent(in) :: value

    call report_64(name, 'f64', transfer(value, 0_int64))
  end subroutine

  ! Ends the program. Its result is `skipped`, with this reason.
  subroutine culprit_skip(reason)
    character(*), intent(in) :: reason

    call report('culprit-skip '//trim(reason))
    stop 125
  end subroutine

end module
