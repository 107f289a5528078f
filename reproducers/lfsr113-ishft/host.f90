! ISHFT shifts zeros in, whatever the sign of its operand. Each form of operand is checked apart,
! since a compiler folds some of them itself, and then a generator that depends on it.
module lfsr113
  use, intrinsic :: iso_fortran_env, only: int32
  implicit none
contains

  ! One of the four shift registers: it keeps the bits of mask, and feeds back from taps q and r.
  pure integer(int32) function advanced(z, mask, q, r, s)
    integer(int32), intent(in) :: z, mask, q, r, s

    advanced = ieor(ishft(iand(z, mask), s), ishft(ieor(ishft(z, q), z), -r))
  end function

  ! The top 31 bits of the next word, so never negative.
  integer(int32) function draw(z)
    integer(int32), intent(inout) :: z(4)

    z(1) = advanced(z(1), -2_int32, 6_int32, 13_int32, 18_int32)
    z(2) = advanced(z(2), -8_int32, 2_int32, 27_int32, 2_int32)
    z(3) = advanced(z(3), -16_int32, 13_int32, 21_int32, 7_int32)
    z(4) = advanced(z(4), -128_int32, 3_int32, 12_int32, 13_int32)
    draw = ishft(ieor(ieor(z(1), z(2)), ieor(z(3), z(4))), -1)
  end function

end module

program shifts
  use culprit
  use lfsr113
  implicit none
  integer(int32), parameter :: constant = -4
  integer(int32), volatile :: in_memory, seed
  integer(int32) :: local, state(4), number, digest, negatives, k

  local = -4
  in_memory = -4
  call culprit_check('literal', ishft(-4_int32, -1))
  call culprit_check('parameter', ishft(constant, -1))
  call culprit_check('local', ishft(local, -1))
  call culprit_check('memory', ishft(in_memory, -1))
  call culprit_check('ibits', ibits(in_memory, 1, 31))

  seed = 987654321
  state = seed
  digest = 0
  negatives = 0
  do k = 1, 1000
    number = draw(state)
    digest = ieor(digest, number)
    if (number < 0) negatives = negatives + 1_int32
  end do
  call culprit_check('last-draw', number)
  call culprit_check('xor-of-draws', digest)
  call culprit_check('negative-draws', negatives)
end program
