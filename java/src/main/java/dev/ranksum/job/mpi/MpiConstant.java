package dev.ranksum.job.mpi;

import org.jspecify.annotations.Nullable;

/** The constants of mpi.h that ranksum uses, in each of the three binary interfaces. */
enum MpiConstant {
  // Open MPI's is the address of a symbol, or else a number. Then MPICH's, and MPI 5's.
  COMM_WORLD("ompi_mpi_comm_world", 0x44000000, 0x101),
  ERRORS_RETURN("ompi_mpi_errors_return", 0x54000001, 0x143),
  INFO_NULL("ompi_mpi_info_null", 0x1c000000, 0x130),
  REQUEST_NULL("ompi_request_null", 0x2c000000, 0x180),
  BYTE("ompi_mpi_byte", 0x4c00010d, 0x247),
  INT32("ompi_mpi_int32_t", 0x4c000439, 0x250),
  INT64("ompi_mpi_int64_t", 0x4c00083a, 0x258),
  FLOAT("ompi_mpi_float", 0x4c00040a, 0x210),
  DOUBLE("ompi_mpi_double", 0x4c00080b, 0x214),
  MAX("ompi_mpi_op_max", 0x58000001, 0x23),
  MIN("ompi_mpi_op_min", 0x58000002, 0x22),
  SUM("ompi_mpi_op_sum", 0x58000003, 0x21),
  PROD("ompi_mpi_op_prod", 0x58000004, 0x24),
  IN_PLACE(1, -1, 1),
  STATUS_IGNORE(0, 1, 0),
  COMM_TYPE_SHARED(0, 1, 221),
  THREAD_MULTIPLE(3, 3, 4096);

  final @Nullable String openMpiSymbol;
  final long openMpi;
  final long mpich;
  final long standard;

  MpiConstant(String openMpiSymbol, long mpich, long standard) {
    this.openMpiSymbol = openMpiSymbol;
    this.openMpi = 0;
    this.mpich = mpich;
    this.standard = standard;
  }

  MpiConstant(long openMpi, long mpich, long standard) {
    this.openMpiSymbol = null;
    this.openMpi = openMpi;
    this.mpich = mpich;
    this.standard = standard;
  }
}
