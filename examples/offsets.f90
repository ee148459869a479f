! Turns counts into offsets on the best device present.
!
!   gfortran $(pkg-config --variable=includedir upsweep)/upsweep.f90 offsets.f90 \
!     $(pkg-config --libs upsweep)
program offsets
  use upsweep
  implicit none

  integer(c_int32_t), target :: counts(5) = [3, 1, 4, 1, 5], total
  type(c_ptr) :: device, array
  integer(ups_plan) :: plan

  call check(ups_device_open(device, "auto"//c_null_char))
  call check(ups_plan_scan(plan, device, ups_scan_desc(type=UPS_I32, exclusive=.true.)))
  call check(ups_alloc(device, array, c_sizeof(counts)))
  call check(ups_upload(device, array, c_loc(counts), c_sizeof(counts), c_null_ptr))
  call check(ups_scan_with(plan, ups_scan_args(out=array, in=array, count=size(counts), &
                                               total=c_loc(total))))
  call check(ups_download(device, c_loc(counts), array, c_sizeof(counts), c_null_ptr))
  print "(a, 5(1x, i0), a, i0)", "offsets", counts, ", total ", total

  call check(ups_free(device, array))
  call check(ups_plan_destroy(plan))
  call check(ups_device_close(device))

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status

    if (status /= UPS_OK) then
      print "(a)", ups_string(ups_last_error())
      error stop
    end if
  end subroutine

end program
