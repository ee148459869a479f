! Upsweep's C API for Fortran 2008. Compile this with your program; upsweep.h has the contracts.
! Arrays and scalars go as type(c_ptr), so that host and device addresses pass alike. Strings end
! with c_null_char.
module upsweep
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: UPS_OK = 0, UPS_ERROR_ARGUMENT, UPS_ERROR_HANDLE, UPS_ERROR_MEMORY
    enumerator :: UPS_ERROR_UNAVAILABLE, UPS_ERROR_COMPILE, UPS_ERROR_CAPTURE, UPS_ERROR_DATA
    enumerator :: UPS_ERROR_DEVICE
  end enum

  enum, bind(c)
    enumerator :: UPS_DEFAULT = 0, UPS_I8, UPS_U8, UPS_I16, UPS_U16, UPS_I32, UPS_U32, UPS_I64
    enumerator :: UPS_U64, UPS_F16, UPS_BF16, UPS_F32, UPS_F64, UPS_STRUCT
  end enum

  enum, bind(c)
    enumerator :: UPS_SUM = 0, UPS_PRODUCT, UPS_MIN, UPS_MAX, UPS_AND, UPS_OR, UPS_XOR, UPS_CUSTOM
    enumerator :: UPS_MINMAX, UPS_MEAN, UPS_ARGMIN, UPS_ARGMAX, UPS_DOT
  end enum

  enum, bind(c)
    enumerator :: UPS_EXPRESSION = 0, UPS_FILL, UPS_IOTA
  end enum

  enum, bind(c)
    enumerator :: UPS_OFFSETS = 0, UPS_HEAD_FLAGS, UPS_KEYS, UPS_ROWS, UPS_COLUMNS
  end enum

  enum, bind(c)
    enumerator :: UPS_SORT_WHOLE = 0, UPS_SORT_SEGMENTS, UPS_SORT_ROWS
  end enum

  enum, bind(c)
    enumerator :: UPS_EUCLIDEAN = 0, UPS_SQUARED, UPS_MANHATTAN, UPS_CHEBYSHEV
    enumerator :: UPS_SO2, UPS_SO3, UPS_SE2, UPS_SE3
    enumerator :: UPS_INNER_PRODUCT, UPS_COSINE
  end enum

  enum, bind(c)
    enumerator :: UPS_DEVICE_CPU = 1, UPS_DEVICE_CUDA
  end enum

  integer, parameter :: UPS_MAX_COMPONENTS = 16, UPS_MAX_STRUCT_BYTES = 256
  integer(c_int64_t), parameter :: UPS_MAX_BYTES = 2_c_int64_t**40, UPS_MAX_TEXT = 2_c_int64_t**31

  ! The kind of a plan's handle.
  integer, parameter :: ups_plan = c_int64_t

  ! C's ups_struct, whose name Fortran cannot tell from UPS_STRUCT.
  type, bind(c) :: ups_struct_layout
    type(c_ptr) :: name = c_null_ptr
    integer(c_size_t) :: size = 0, alignment = 0
  end type

  type, bind(c) :: ups_code
    type(c_ptr) :: source = c_null_ptr, combine = c_null_ptr, transform = c_null_ptr
    type(c_ptr) :: identity = c_null_ptr
    type(ups_struct_layout) :: type = ups_struct_layout(), out_type = ups_struct_layout()
    type(ups_struct_layout) :: params = ups_struct_layout()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_allocator
    type(c_funptr) :: allocate = c_null_funptr, release = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
  end type

  type, bind(c) :: ups_workspace
    type(c_ptr) :: memory = c_null_ptr
    integer(c_size_t) :: bytes = 0
    type(c_ptr) :: allocator = c_null_ptr
  end type

  type, bind(c) :: ups_device_info
    integer(c_int) :: kind, ordinal, processors, driver_version
    integer(c_size_t) :: memory_bytes
    type(c_ptr) :: name, model, code_path, compiler, cache, passed_over
    integer(c_int64_t) :: reserved(8)
  end type

  type, bind(c) :: ups_plan_info
    type(c_ptr) :: kind, device
    integer(c_int) :: out_type, accumulator
    integer(c_size_t) :: capacity, scratch_bytes
    logical(c_bool) :: compiled
    character(kind=c_char) :: summary(256)
    integer(c_int64_t) :: reserved(8)
  end type

  type, bind(c) :: ups_scan_desc
    integer(c_int) :: type = 0, out_type = 0, accumulator = 0, op = 0, components = 0
    logical(c_bool) :: exclusive = .false., reverse = .false.
    integer(c_size_t) :: capacity = 0
    type(c_ptr) :: code = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_scan_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, initial = c_null_ptr, total = c_null_ptr
    type(c_ptr) :: count_at = c_null_ptr, params = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_size_t) :: first_index = 0
    type(c_ptr) :: carry = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_reduce_desc
    integer(c_int) :: type = 0, out_type = 0, accumulator = 0, op = 0, components = 0
    integer(c_size_t) :: capacity = 0
    type(c_ptr) :: code = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_reduce_args
    type(c_ptr) :: result = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, other = c_null_ptr, value = c_null_ptr
    type(c_ptr) :: initial = c_null_ptr, count_at = c_null_ptr, params = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_size_t) :: first_index = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  integer, parameter :: UPS_MAX_OPERANDS = 16, UPS_MAX_BINS = 16777216, UPS_MAX_BUCKETS = 1073741824

  type, bind(c) :: ups_operand_desc
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: type = 0
    logical(c_bool) :: scalar = .false.
    type(ups_struct_layout) :: layout = ups_struct_layout()
  end type

  type, bind(c) :: ups_map_desc
    integer(c_int) :: out_type = 0, kind = 0
    type(c_ptr) :: expression = c_null_ptr, source = c_null_ptr
    type(ups_operand_desc) :: operands(UPS_MAX_OPERANDS) = ups_operand_desc()
    type(ups_struct_layout) :: out_layout = ups_struct_layout()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_map_args
    type(c_ptr) :: out = c_null_ptr, operands = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, count_at = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_histogram_desc
    integer(c_int) :: type = 0, out_type = 0
    integer(c_size_t) :: bins = 0
    real(c_double) :: low = 0, high = 0
    type(c_ptr) :: edges = c_null_ptr
    logical(c_bool) :: closed = .false.
    integer(c_int) :: weight_type = 0
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_histogram_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, count_at = c_null_ptr, weights = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_gather_desc
    integer(c_size_t) :: item_bytes = 0
    integer(c_int) :: index_type = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_gather_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: in_count = 0
    type(c_ptr) :: indices = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, count_at = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_scatter_desc
    integer(c_size_t) :: item_bytes = 0
    integer(c_int) :: index_type = 0
    logical(c_bool) :: distinct = .false.
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_scatter_args
    type(c_ptr) :: out = c_null_ptr
    integer(c_size_t) :: out_count = 0
    type(c_ptr) :: in = c_null_ptr, indices = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, count_at = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_search_desc
    integer(c_int) :: type = 0, out_type = 0
    logical(c_bool) :: upper = .false.
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_search_args
    type(c_ptr) :: out = c_null_ptr, sorted = c_null_ptr
    integer(c_size_t) :: sorted_count = 0
    type(c_ptr) :: values = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, count_at = c_null_ptr, sorted_count_at = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_merge_desc
    integer(c_int) :: type = 0
    type(c_ptr) :: less = c_null_ptr, code = c_null_ptr
    integer(c_size_t) :: value_bytes = 0
    integer(c_int) :: index_type = 0
    logical(c_bool) :: descending = .false.
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  integer, parameter :: UPS_MAX_POINTS = 2147483647, UPS_MAX_WEIGHTS = 16

  type, bind(c) :: ups_metric_part
    integer(c_int) :: metric = 0, dimensions = 0
  end type

  type, bind(c) :: ups_points_desc
    integer(c_int) :: type = 0, dimensions = 0, metric = 0
    type(c_ptr) :: parts = c_null_ptr
    integer(c_size_t) :: part_count = 0
    type(c_ptr) :: weights = c_null_ptr
    integer(c_size_t) :: weight_count = 0
    type(c_ptr) :: periods = c_null_ptr, distance = c_null_ptr, source = c_null_ptr
    integer(c_int) :: id_type = 0
    logical(c_bool) :: brute_force = .false.
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_merge_args
    type(c_ptr) :: out = c_null_ptr, a = c_null_ptr
    integer(c_size_t) :: a_count = 0
    type(c_ptr) :: b = c_null_ptr
    integer(c_size_t) :: b_count = 0
    type(c_ptr) :: stream = c_null_ptr, values_out = c_null_ptr
    type(c_ptr) :: a_values = c_null_ptr, b_values = c_null_ptr
    type(c_ptr) :: a_count_at = c_null_ptr, b_count_at = c_null_ptr, params = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_merge_sort_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, values_out = c_null_ptr, values = c_null_ptr
    type(c_ptr) :: count_at = c_null_ptr, params = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_result_block
    type(c_ptr) :: distances = c_null_ptr, ids = c_null_ptr, counts = c_null_ptr
    integer(c_size_t) :: pitch = 0
    type(c_ptr) :: in_radius = c_null_ptr, offsets = c_null_ptr
    integer(c_size_t) :: room = 0
    type(c_ptr) :: total = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_points_query
    type(c_ptr) :: queries = c_null_ptr
    integer(c_size_t) :: count = 0, k = 0
    type(c_ptr) :: radius = c_null_ptr, stream = c_null_ptr
    logical(c_bool) :: of_self = .false., excludes_self = .false.
    logical(c_bool) :: unordered = .false., counted = .false.
    type(c_ptr) :: limit = c_null_ptr, weights = c_null_ptr
    type(c_ptr) :: cloud_offsets = c_null_ptr, query_offsets = c_null_ptr
    integer(c_size_t) :: clouds = 0
    type(c_funptr) :: progress = c_null_funptr
    type(c_ptr) :: context = c_null_ptr, count_at = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    type(c_ptr) :: workspace_size = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_sort_desc
    integer(c_int) :: type = 0
    logical(c_bool) :: descending = .false.
    integer(c_size_t) :: value_bytes = 0
    integer(c_int) :: index_type = 0, first_bit = 0, end_bit = 0, of = 0, offset_type = 0
    logical(c_bool) :: reverses_ties = .false.
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_sort_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, values_out = c_null_ptr, values = c_null_ptr
    type(c_ptr) :: offsets = c_null_ptr
    integer(c_size_t) :: segments = 0, columns = 0
    type(c_ptr) :: count_at = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_topk_desc
    integer(c_int) :: type = 0, index_type = 0
    logical(c_bool) :: smallest = .false., only_kth = .false., in_rows = .false.
    integer(c_size_t) :: most_k = 0, capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_topk_args
    type(c_ptr) :: out = c_null_ptr, indices = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0, k = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_size_t) :: rows = 0, pitch = 0
    type(c_ptr) :: count_at = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_multisplit_desc
    integer(c_int) :: type = 0
    integer(c_size_t) :: buckets = 0
    integer(c_int) :: first_bit = 0, number_type = 0
    type(c_ptr) :: code = c_null_ptr
    integer(c_size_t) :: item_bytes = 0, value_bytes = 0
    integer(c_int) :: index_type = 0, offset_type = 0
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_multisplit_args
    type(c_ptr) :: out = c_null_ptr, offsets = c_null_ptr, in = c_null_ptr, numbers = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, values_out = c_null_ptr, values = c_null_ptr
    type(c_ptr) :: count_at = c_null_ptr, params = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_select_desc
    integer(c_int) :: type = 0, components = 0, flag_type = 0, index_type = 0
    logical(c_bool) :: reverse = .false.
    integer(c_size_t) :: capacity = 0
    type(c_ptr) :: code = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_select_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr, flags = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, kept = c_null_ptr, rest = c_null_ptr
    integer(c_size_t) :: room = 0
    type(c_ptr) :: count_at = c_null_ptr, params = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_runs_desc
    integer(c_int) :: type = 0, components = 0, length_type = 0
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_runs_args
    type(c_ptr) :: out = c_null_ptr, lengths = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, runs = c_null_ptr
    integer(c_size_t) :: room = 0
    type(c_ptr) :: count_at = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_decode_args
    type(c_ptr) :: out = c_null_ptr
    integer(c_size_t) :: room = 0
    type(c_ptr) :: in = c_null_ptr, lengths = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, total = c_null_ptr, count_at = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_segmented_desc
    integer(c_int) :: type = 0, by = 0, mark_type = 0, out_type = 0, accumulator = 0, op = 0
    integer(c_int) :: components = 0
    logical(c_bool) :: exclusive = .false., reverse = .false.
    integer(c_size_t) :: capacity = 0
    type(c_ptr) :: code = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_grid
    integer(c_size_t) :: rows = 0, columns = 0, layers = 0, in_pitch = 0, out_pitch = 0
  end type

  type, bind(c) :: ups_segmented_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: marks = c_null_ptr
    integer(c_size_t) :: segments = 0
    type(c_ptr) :: stream = c_null_ptr
    type(ups_grid) :: grid = ups_grid()
    type(c_ptr) :: other = c_null_ptr, values = c_null_ptr, keys = c_null_ptr, found = c_null_ptr
    type(c_ptr) :: initial = c_null_ptr, count_at = c_null_ptr, segments_at = c_null_ptr
    type(c_ptr) :: params = c_null_ptr
    type(ups_workspace) :: workspace = ups_workspace()
    integer(c_int64_t) :: reserved(8) = 0
  end type

  integer, parameter :: UPS_MAX_SPARSE_SIDE = 2147483647

  type, bind(c) :: ups_sparse_desc
    integer(c_int) :: type = 0, index_type = 0, offset_type = 0, accumulator = 0
    integer(c_size_t) :: rows = 0, columns = 0, entries = 0
    type(c_ptr) :: offsets = c_null_ptr, indices = c_null_ptr, values = c_null_ptr
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_sparse_args
    type(c_ptr) :: y = c_null_ptr, x = c_null_ptr, stream = c_null_ptr
    type(c_ptr) :: alpha = c_null_ptr, beta = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_tridiagonal_desc
    integer(c_int) :: type = 0
    logical(c_bool) :: interleaved = .false.
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_tridiagonal_args
    type(c_ptr) :: x = c_null_ptr, lower = c_null_ptr, diagonal = c_null_ptr, upper = c_null_ptr
    type(c_ptr) :: rhs = c_null_ptr
    integer(c_size_t) :: size = 0, systems = 0
    type(c_ptr) :: stream = c_null_ptr
    logical(c_bool) :: one_matrix = .false.
    type(c_ptr) :: singular = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  enum, bind(c)
    enumerator :: UPS_HASH_MAP = 0, UPS_HASH_IDS, UPS_HASH_MULTI
  end enum

  enum, bind(c)
    enumerator :: UPS_RANDOM_BITS = 0, UPS_RANDOM_UNIFORM, UPS_RANDOM_NORMAL
  end enum

  type, bind(c) :: ups_hash_range
    integer(c_int32_t) :: start = 0, count = 0
  end type

  type, bind(c) :: ups_hash_desc
    integer(c_int) :: key_type = 0, value_type = 0, kind = 0
    integer(c_size_t) :: capacity = 0, batch = 0
    real(c_double) :: load = 0
    logical(c_bool) :: fixed = .false.
    integer(c_int64_t) :: seed = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_hash_insert_args
    type(c_ptr) :: keys = c_null_ptr, values = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr
    logical(c_bool) :: replaces = .false., overwrites = .false.
    type(c_ptr) :: count_at = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_hash_find_args
    type(c_ptr) :: found = c_null_ptr, values = c_null_ptr, keys = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, missing = c_null_ptr, count_at = c_null_ptr
    type(c_ptr) :: hidden = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_list_rank_desc
    integer(c_int) :: index_type = 0
    integer(c_size_t) :: value_bytes = 0
    logical(c_bool) :: finds_head = .false.
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_list_rank_args
    type(c_ptr) :: ranks = c_null_ptr, next = c_null_ptr
    integer(c_size_t) :: head = 0, count = 0
    type(c_ptr) :: stream = c_null_ptr, values_out = c_null_ptr, values = c_null_ptr
    type(c_ptr) :: order = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_random_desc
    integer(c_int) :: type = 0, distribution = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_random_args
    type(c_ptr) :: out = c_null_ptr
    integer(c_size_t) :: count = 0
    integer(c_int64_t) :: seed = 0, first = 0
    type(c_ptr) :: stream = c_null_ptr, params = c_null_ptr
    integer(c_int64_t) :: sequence = 0
    type(c_ptr) :: sequence_at = c_null_ptr
    integer(c_int64_t) :: block = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  enum, bind(c)
    enumerator :: UPS_END_AT_NEXT = 0, UPS_END_GIVEN, UPS_END_AT_TERMINATOR
  end enum

  integer, parameter :: UPS_FRAME_HEADER_BYTES = 40, UPS_BLOCK_SYMBOLS = 4096

  type, bind(c) :: ups_string_sort_desc
    integer(c_int) :: offset_type = 0, index_type = 0
    logical(c_bool) :: descending = .false.
    integer(c_int) :: end = 0, terminator = 0
    integer(c_size_t) :: capacity = 0, value_bytes = 0, character_bytes = 0
    integer(c_int32_t) :: terminator_mask = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_string_sort_args
    type(c_ptr) :: indices = c_null_ptr, data = c_null_ptr
    integer(c_size_t) :: bytes = 0
    type(c_ptr) :: offsets = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, ends = c_null_ptr, out = c_null_ptr
    type(c_ptr) :: out_offsets = c_null_ptr
    type(c_ptr) :: values_out = c_null_ptr, values = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_suffix_array_desc
    integer(c_int) :: index_type = 0
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_suffix_array_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, ranks = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_transform_desc
    logical(c_bool) :: inverse = .false.
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_transform_args
    type(c_ptr) :: out = c_null_ptr, in = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr, index = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_compress_desc
    integer(c_size_t) :: capacity = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_compress_args
    type(c_ptr) :: out = c_null_ptr
    integer(c_size_t) :: out_bytes = 0
    type(c_ptr) :: in = c_null_ptr
    integer(c_size_t) :: in_bytes = 0
    type(c_ptr) :: stream = c_null_ptr, size = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_frame_info
    integer(c_int) :: version = 0
    integer(c_size_t) :: original_bytes = 0, frame_bytes = 0
    integer(c_int32_t) :: checksum = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_coded_arrays
    type(c_ptr) :: index = c_null_ptr, histogram = c_null_ptr, offsets = c_null_ptr
    type(c_ptr) :: words = c_null_ptr
    integer(c_size_t) :: word_room = 0
    type(c_ptr) :: size = c_null_ptr
    type(ups_workspace) :: workspace
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_extension_desc
    type(c_ptr) :: kind = c_null_ptr, state = c_null_ptr
    type(c_funptr) :: destroy = c_null_funptr
    type(c_ptr) :: summary = c_null_ptr
    integer(c_int) :: out_type = 0, accumulator = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  enum, bind(c)
    enumerator :: UPS_CLAMP = 0, UPS_BORDER, UPS_WRAP, UPS_MIRROR
  end enum

  enum, bind(c)
    enumerator :: UPS_BILINEAR = 0, UPS_NEAREST, UPS_HARDWARE_BILINEAR
  end enum

  type, bind(c) :: ups_matrix_desc
    integer(c_int) :: type = 0
    integer(c_size_t) :: rows = 0, columns = 0
    type(c_ptr) :: items = c_null_ptr
    integer(c_size_t) :: pitch = 0
    integer(c_int) :: accumulator = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_matrix_view
    type(c_ptr) :: items = c_null_ptr
    integer(c_size_t) :: rows = 0, columns = 0, pitch = 0
    integer(c_int) :: type = 0, real_type = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_texture
    integer(c_long_long) :: items = 0, blends = 0
    integer(c_int) :: rows = 0, columns = 0
    real(c_float) :: row_scale = 0, column_scale = 0, value_scale = 0
  end type

  type, bind(c) :: ups_sample_args
    type(c_ptr) :: out = c_null_ptr, rows = c_null_ptr, columns = c_null_ptr
    integer(c_size_t) :: count = 0
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int) :: filter = 0, row_edge = 0, column_edge = 0
    real(c_double) :: border = 0
    integer(c_int) :: coordinate_type = 0, out_type = 0
    type(c_ptr) :: count_at = c_null_ptr
    integer(c_int64_t) :: reserved(8) = 0
  end type

  type, bind(c) :: ups_matrix_args
    type(c_ptr) :: y = c_null_ptr, x = c_null_ptr, stream = c_null_ptr
    type(c_ptr) :: alpha = c_null_ptr, beta = c_null_ptr
    logical(c_bool) :: transpose = .false.
    integer(c_int) :: vector_type = 0
    integer(c_int64_t) :: reserved(8) = 0
  end type

  interface
    type(c_ptr) function ups_last_error() bind(c)
      import
    end function

    type(c_ptr) function ups_status_name(status) bind(c)
      import
      integer(c_int), value :: status
    end function

    type(c_ptr) function ups_version() bind(c)
      import
    end function

    integer(c_size_t) function ups_type_size(type) bind(c)
      import
      integer(c_int), value :: type
    end function

    type(c_ptr) function ups_type_name(type) bind(c)
      import
      integer(c_int), value :: type
    end function

    type(c_ptr) function ups_op_name(op) bind(c)
      import
      integer(c_int), value :: op
    end function

    integer(c_int) function ups_device_open(device, name) bind(c)
      import
      type(c_ptr), intent(out) :: device
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function ups_device_adopt(device) bind(c)
      import
      type(c_ptr), intent(out) :: device
    end function

    integer(c_int) function ups_device_close(device) bind(c)
      import
      type(c_ptr), value :: device
    end function

    integer(c_int) function ups_device_describe(device, info) bind(c)
      import
      type(c_ptr), value :: device
      type(ups_device_info), intent(out) :: info
    end function

    integer(c_int) function ups_device_set_threads(device, threads) bind(c)
      import
      type(c_ptr), value :: device
      integer(c_int), value :: threads
    end function

    integer(c_int) function ups_gpu_count(count) bind(c)
      import
      integer(c_int), intent(out) :: count
    end function

    integer(c_int) function ups_add_nvrtc_directory(directory) bind(c)
      import
      character(kind=c_char), intent(in) :: directory(*)
    end function

    integer(c_int) function ups_alloc(device, memory, bytes) bind(c)
      import
      type(c_ptr), value :: device
      type(c_ptr), intent(out) :: memory
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function ups_free(device, memory) bind(c)
      import
      type(c_ptr), value :: device, memory
    end function

    integer(c_int) function ups_upload(device, to, from, bytes, stream) bind(c)
      import
      type(c_ptr), value :: device, to, from, stream
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function ups_download(device, to, from, bytes, stream) bind(c)
      import
      type(c_ptr), value :: device, to, from, stream
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function ups_copy(device, to, from, bytes, stream) bind(c)
      import
      type(c_ptr), value :: device, to, from, stream
      integer(c_size_t), value :: bytes
    end function

    integer(c_int) function ups_stream_create(device, stream) bind(c)
      import
      type(c_ptr), value :: device
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int) function ups_stream_destroy(device, stream) bind(c)
      import
      type(c_ptr), value :: device, stream
    end function

    integer(c_int) function ups_stream_wait(device, stream) bind(c)
      import
      type(c_ptr), value :: device, stream
    end function

    integer(c_int) function ups_stream_follow(device, stream, leader) bind(c)
      import
      type(c_ptr), value :: device, stream, leader
    end function

    integer(c_int) function ups_stream_capture_id(device, stream, id) bind(c)
      import
      type(c_ptr), value :: device, stream
      integer(c_int64_t), intent(out) :: id
    end function

    integer(c_int) function ups_plan_destroy(plan) bind(c)
      import
      integer(ups_plan), value :: plan
    end function

    integer(c_int) function ups_plan_describe(plan, info) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_plan_info), intent(out) :: info
    end function

    integer(c_int) function ups_live_plans(plans, room, count) bind(c)
      import
      integer(ups_plan), intent(out) :: plans(*)
      integer(c_size_t), value :: room
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function ups_plan_workspace_size(plan, count, bytes) bind(c)
      import
      integer(ups_plan), value :: plan
      integer(c_size_t), value :: count
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int) function ups_plan_check(plan, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: stream
    end function

    integer(c_int) function ups_plan_scan(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_scan_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_scan(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_scan_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_scan_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_reduce(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_reduce_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_reduce(plan, result, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: result, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_reduce_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_reduce_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_map(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_map_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_map(plan, out, operands, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, stream
      type(c_ptr), intent(in) :: operands(*)
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_map_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_map_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_histogram(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_histogram_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_histogram(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_histogram_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_histogram_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_gather(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_gather_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_gather(plan, out, in, in_count, indices, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, indices, stream
      integer(c_size_t), value :: in_count, count
    end function

    integer(c_int) function ups_gather_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_gather_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_scatter(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_scatter_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_scatter(plan, out, out_count, in, indices, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, indices, stream
      integer(c_size_t), value :: out_count, count
    end function

    integer(c_int) function ups_scatter_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_scatter_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_search(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_search_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_search(plan, out, sorted, sorted_count, values, count, &
        stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, sorted, values, stream
      integer(c_size_t), value :: sorted_count, count
    end function

    integer(c_int) function ups_search_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_search_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_points(points, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: points
      type(c_ptr), value :: device
      type(ups_points_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_points_reserve(points, capacity, stream) bind(c)
      import
      integer(ups_plan), value :: points
      integer(c_size_t), value :: capacity
      type(c_ptr), value :: stream
    end function

    integer(c_int) function ups_points_insert(points, coordinates, count, first_id, stream) bind(c)
      import
      integer(ups_plan), value :: points
      type(c_ptr), value :: coordinates, stream
      integer(c_size_t), value :: count
      integer(c_size_t), intent(out) :: first_id
    end function

    integer(c_int) function ups_points_remove(points, ids, count, stream) bind(c)
      import
      integer(ups_plan), value :: points
      type(c_ptr), value :: ids, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_points_clear(points) bind(c)
      import
      integer(ups_plan), value :: points
    end function

    integer(c_int) function ups_points_size(points, ids, present, stream) bind(c)
      import
      integer(ups_plan), value :: points
      integer(c_size_t), intent(out) :: ids, present
      type(c_ptr), value :: stream
    end function

    integer(c_int) function ups_points_nearest(points, block, queries, count, k, stream) bind(c)
      import
      integer(ups_plan), value :: points
      type(ups_result_block), intent(in) :: block
      type(c_ptr), value :: queries, stream
      integer(c_size_t), value :: count, k
    end function

    integer(c_int) function ups_points_nearest_with(points, block, query) bind(c)
      import
      integer(ups_plan), value :: points
      type(ups_result_block), intent(in) :: block
      type(ups_points_query), intent(in) :: query
    end function

    integer(c_int) function ups_points_within(points, block, query) bind(c)
      import
      integer(ups_plan), value :: points
      type(ups_result_block), intent(in) :: block
      type(ups_points_query), intent(in) :: query
    end function

    integer(c_int) function ups_points_distances(points, block, query) bind(c)
      import
      integer(ups_plan), value :: points
      type(ups_result_block), intent(in) :: block
      type(ups_points_query), intent(in) :: query
    end function

    integer(c_int) function ups_plan_sort(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_sort_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_sort(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_sort_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_sort_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_topk(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_topk_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_topk(plan, out, indices, in, count, k, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, indices, in, stream
      integer(c_size_t), value :: count, k
    end function

    integer(c_int) function ups_topk_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_topk_args), intent(in) :: args
    end function

    integer(c_int) function ups_topk_workspace_size(plan, args, bytes) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_topk_args), intent(in) :: args
      integer(c_size_t), intent(out) :: bytes
    end function

    integer(c_int) function ups_plan_merge(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_merge_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_merge(plan, out, a, a_count, b, b_count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, a, b, stream
      integer(c_size_t), value :: a_count, b_count
    end function

    integer(c_int) function ups_merge_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_merge_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_merge_sort(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_merge_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_merge_sort(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_merge_sort_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_merge_sort_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_multisplit(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_multisplit_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_multisplit(plan, out, offsets, in, numbers, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, offsets, in, numbers, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_multisplit_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_multisplit_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_select(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_select_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_select(plan, out, kept, in, flags, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, kept, in, flags, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_select_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_select_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_partition(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_select_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_partition(plan, out, kept, in, flags, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, kept, in, flags, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_partition_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_select_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_unique(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_runs_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_plan_run_length_encode(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_runs_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_plan_run_length_decode(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_runs_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_unique(plan, out, runs, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, runs, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_run_length_encode(plan, out, lengths, runs, in, count, &
        stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, lengths, runs, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_run_length_decode(plan, out, room, in, lengths, count, &
        stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, lengths, stream
      integer(c_size_t), value :: room, count
    end function

    integer(c_int) function ups_unique_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_runs_args), intent(in) :: args
    end function

    integer(c_int) function ups_run_length_encode_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_runs_args), intent(in) :: args
    end function

    integer(c_int) function ups_run_length_decode_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_decode_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_segmented_scan(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_segmented_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_plan_segmented_reduce(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_segmented_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_segmented(plan, out, in, count, marks, segments, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, marks, stream
      integer(c_size_t), value :: count, segments
    end function

    integer(c_int) function ups_segmented_grid(plan, out, in, rows, columns, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: rows, columns
    end function

    integer(c_int) function ups_segmented_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_segmented_args), intent(in) :: args
    end function

    integer(c_int) function ups_points_remove_with(points, was_present, ids, count, stream) bind(c)
      import
      integer(ups_plan), value :: points
      type(c_ptr), value :: was_present, ids, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_points_read(points, coordinates, present, ids, count, &
        stream) bind(c)
      import
      integer(ups_plan), value :: points
      type(c_ptr), value :: coordinates, present, ids, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_plan_sparse(matrix, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: matrix
      type(c_ptr), value :: device
      type(ups_sparse_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_sparse_set_values(matrix, values, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(c_ptr), value :: values, stream
    end function

    integer(c_int) function ups_sparse_multiply(matrix, y, x, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(c_ptr), value :: y, x, stream
    end function

    integer(c_int) function ups_sparse_multiply_with(matrix, args) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(ups_sparse_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_tridiagonal(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_tridiagonal_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_tridiagonal(plan, x, lower, diagonal, upper, rhs, size, systems, &
        stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: x, lower, diagonal, upper, rhs, stream
      integer(c_size_t), value :: size, systems
    end function

    integer(c_int) function ups_tridiagonal_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_tridiagonal_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_hash(table, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: table
      type(c_ptr), value :: device
      type(ups_hash_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_hash_reserve(table, capacity, stream) bind(c)
      import
      integer(ups_plan), value :: table
      integer(c_size_t), value :: capacity
      type(c_ptr), value :: stream
    end function

    integer(c_int) function ups_hash_insert(table, keys, values, count, stream) bind(c)
      import
      integer(ups_plan), value :: table
      type(c_ptr), value :: keys, values, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_hash_build(table, keys, values, count, stream) bind(c)
      import
      integer(ups_plan), value :: table
      type(c_ptr), value :: keys, values, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_hash_insert_with(table, batch) bind(c)
      import
      integer(ups_plan), value :: table
      type(ups_hash_insert_args), intent(in) :: batch
    end function

    integer(c_int) function ups_hash_find(table, found, values, keys, count, stream) bind(c)
      import
      integer(ups_plan), value :: table
      type(c_ptr), value :: found, values, keys, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_hash_find_with(table, query) bind(c)
      import
      integer(ups_plan), value :: table
      type(ups_hash_find_args), intent(in) :: query
    end function

    integer(c_int) function ups_hash_remove(table, keys, count, stream) bind(c)
      import
      integer(ups_plan), value :: table
      type(c_ptr), value :: keys, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_hash_size(table, keys, capacity, stream) bind(c)
      import
      integer(ups_plan), value :: table
      integer(c_size_t), intent(out) :: keys, capacity
      type(c_ptr), value :: stream
    end function

    integer(c_int) function ups_hash_items(table, keys, values, room, stream) bind(c)
      import
      integer(ups_plan), value :: table
      type(c_ptr), value :: keys, values, stream
      integer(c_size_t), value :: room
    end function

    integer(c_int) function ups_hash_values(table, values, count) bind(c)
      import
      integer(ups_plan), value :: table
      type(c_ptr), intent(out) :: values
      integer(c_size_t), intent(out) :: count
    end function

    integer(c_int) function ups_plan_list_rank(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_list_rank_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_list_rank(plan, ranks, next, head, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: ranks, next, stream
      integer(c_size_t), value :: head, count
    end function

    integer(c_int) function ups_list_rank_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_list_rank_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_random(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_random_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_random(plan, out, count, seed, first, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, stream
      integer(c_size_t), value :: count
      integer(c_int64_t), value :: seed, first
    end function

    integer(c_int) function ups_random_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_random_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_string_sort(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_string_sort_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_string_sort(plan, indices, data, bytes, offsets, count, &
        stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: indices, data, offsets, stream
      integer(c_size_t), value :: bytes, count
    end function

    integer(c_int) function ups_string_sort_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_string_sort_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_suffix_array(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_suffix_array_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_suffix_array(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_suffix_array_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_suffix_array_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_bwt(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_transform_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_bwt(plan, out, index, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, index, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_bwt_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_transform_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_move_to_front(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_transform_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_move_to_front(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_move_to_front_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_transform_args), intent(in) :: args
    end function

    integer(c_int) function ups_plan_compress(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_compress_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_compress(plan, out, out_bytes, size, in, in_bytes, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, size, in, stream
      integer(c_size_t), value :: out_bytes, in_bytes
    end function

    integer(c_int) function ups_compress_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_compress_args), intent(in) :: args
    end function

    integer(c_int) function ups_frame_describe(header, bytes, info) bind(c)
      import
      type(c_ptr), value :: header
      integer(c_size_t), value :: bytes
      type(ups_frame_info), intent(out) :: info
    end function

    integer(c_int) function ups_plan_decompress(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_compress_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_decompress(plan, out, out_bytes, in, in_bytes, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, in, stream
      integer(c_size_t), value :: out_bytes, in_bytes
    end function

    integer(c_int) function ups_decompress_with(plan, args) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_compress_args), intent(in) :: args
    end function

    integer(c_size_t) function ups_coded_word_bound(count) bind(c)
      import
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_compress_arrays(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(ups_coded_arrays), intent(in) :: out
      type(c_ptr), value :: in, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_decompress_arrays(plan, out, in, count, stream) bind(c)
      import
      integer(ups_plan), value :: plan
      type(c_ptr), value :: out, stream
      type(ups_coded_arrays), intent(in) :: in
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_locate(device, memory, is_there) bind(c)
      import
      type(c_ptr), value :: device, memory
      integer(c_int), intent(out) :: is_there
    end function

    integer(c_int) function ups_plan_extension(plan, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: plan
      type(c_ptr), value :: device
      type(ups_extension_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_extension(plan, kind, run, context) bind(c)
      import
      integer(ups_plan), value :: plan
      character(kind=c_char), intent(in) :: kind(*)
      type(c_funptr), value :: run
      type(c_ptr), value :: context
    end function

    integer(c_int) function ups_extension_hold(plan, kind, state, hold) bind(c)
      import
      integer(ups_plan), value :: plan
      character(kind=c_char), intent(in) :: kind(*)
      type(c_ptr), intent(out) :: state, hold
    end function

    integer(c_int) function ups_extension_release(hold) bind(c)
      import
      type(c_ptr), value :: hold
    end function

    integer(c_int) function ups_set_error(status, message) bind(c)
      import
      integer(c_int), value :: status
      character(kind=c_char), intent(in) :: message(*)
    end function

    integer(c_int) function ups_plan_matrix(matrix, device, desc) bind(c)
      import
      integer(ups_plan), intent(out) :: matrix
      type(c_ptr), value :: device
      type(ups_matrix_desc), intent(in) :: desc
    end function

    integer(c_int) function ups_matrix_assign(matrix, items, rows, columns, pitch, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(c_ptr), value :: items, stream
      integer(c_size_t), value :: rows, columns, pitch
    end function

    integer(c_int) function ups_matrix_reshape(matrix, rows, columns, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      integer(c_size_t), value :: rows, columns
      type(c_ptr), value :: stream
    end function

    integer(c_int) function ups_matrix_read(matrix, out, pitch, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(c_ptr), value :: out, stream
      integer(c_size_t), value :: pitch
    end function

    integer(c_int) function ups_matrix_shape(matrix, rows, columns) bind(c)
      import
      integer(ups_plan), value :: matrix
      integer(c_size_t), intent(out) :: rows, columns
    end function

    integer(c_int) function ups_matrix_describe(matrix, view) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(ups_matrix_view), intent(out) :: view
    end function

    integer(c_int) function ups_matrix_texture(matrix, texture, row_edge, column_edge) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(ups_texture), intent(out) :: texture
      integer(c_int), value :: row_edge, column_edge
    end function

    integer(c_int) function ups_matrix_fetch(matrix, out, rows, columns, count, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(c_ptr), value :: out, rows, columns, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_matrix_fetch_with(matrix, args) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(ups_sample_args), intent(in) :: args
    end function

    integer(c_int) function ups_matrix_sample(matrix, out, rows, columns, count, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(c_ptr), value :: out, rows, columns, stream
      integer(c_size_t), value :: count
    end function

    integer(c_int) function ups_matrix_sample_with(matrix, args) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(ups_sample_args), intent(in) :: args
    end function

    integer(c_int) function ups_matrix_multiply(matrix, y, x, stream) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(c_ptr), value :: y, x, stream
    end function

    integer(c_int) function ups_matrix_multiply_with(matrix, args) bind(c)
      import
      integer(ups_plan), value :: matrix
      type(ups_matrix_args), intent(in) :: args
    end function

    integer(c_int) function ups_matrix_segmented(matrix, plan, out, stream) bind(c)
      import
      integer(ups_plan), value :: matrix, plan
      type(c_ptr), value :: out, stream
    end function
  end interface

contains

  ! A C string, such as that of ups_last_error, as Fortran text.
  function ups_string(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: length

    call c_f_pointer(pointer, letters, [huge(0)])
    length = 0
    do while (letters(length + 1) /= c_null_char)
      length = length + 1
    end do
    allocate (character(length) :: text)
    text = transfer(letters(:length), text)
  end function

end module
