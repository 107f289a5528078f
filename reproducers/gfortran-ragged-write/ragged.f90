! Writes a table whose columns have different lengths, and reads the numbers back.
program ragged
  use culprit
  implicit none
  integer :: table(4, 3, 2), used(2), back(24), row, column, sheet
  character(120) :: line

  table = reshape([(row, row=1, 24)], shape(table))
  used = [2, 4]
  sheet = 1
  write (line, '(24i5)') (((table(row, column, sheet), row=1, used(sheet)), column=1, 3), sheet=1, 2)
  read (line, '(24i5)') back
  call culprit_check('numbers-written', len_trim(line)/5)
  call culprit_check('sum', sum(back))
end program
