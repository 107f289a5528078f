program sums
  use culprit
  use rows
  implicit none
  ! The faulty code reads past the matrix. A second one behind it keeps those values repeatable.
  real(real64) :: weight(4, 4, 2)
  complex(real64) :: total(4)
  integer :: i

  weight = reshape([(i, i=1, 32)], shape(weight))
  total = 0
  call add_rows(total, (1.0_real64, 3.0_real64), weight(:, :, 1))
  call culprit_check('row-1', nint(real(total(1))))
  call culprit_check('row-2', nint(real(total(2))))
  call culprit_check('row-3', nint(real(total(3))))
  call culprit_check('row-4', nint(real(total(4))))
end program
