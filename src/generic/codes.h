/* The numbers of ups_type and ups_op, in a form that the preprocessor can compare. */
#ifndef UPS_GENERIC_CODES_H
#define UPS_GENERIC_CODES_H

#define UPS_TYPE_U64  8
#define UPS_TYPE_F16  9
#define UPS_TYPE_BF16 10
#define UPS_TYPE_F32  11
#define UPS_TYPE_F64  12

#define UPS_OP_SUM     0
#define UPS_OP_PRODUCT 1
#define UPS_OP_MIN     2
#define UPS_OP_MAX     3
#define UPS_OP_AND     4
#define UPS_OP_OR      5
#define UPS_OP_XOR     6
#define UPS_OP_CUSTOM  7
#define UPS_OP_MINMAX  8
#define UPS_OP_MEAN    9
#define UPS_OP_ARGMIN  10
#define UPS_OP_ARGMAX  11
#define UPS_OP_DOT     12

#endif
