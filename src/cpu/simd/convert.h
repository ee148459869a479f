/*
 * Conversions from one type, `convert_<UPS_T>`.
 *
 *   UPS_T, UPS_IS_FLOAT
 *   UPS_READ  optional: turns a UPS_T into a type that C can convert
 */

#ifndef UPS_READ
#define UPS_READ
#endif

static void UPS_PASTE(convert_, UPS_T)(void *restrict to, ups_type to_type,
                                       const void *restrict values, size_t count)
{
    const UPS_T *from = values;
    switch (to_type) {
#if UPS_IS_FLOAT
    case UPS_F16:
        for (size_t i = 0; i < count; i++)
            ((ups_f16 *)to)[i] = ups_to_f16(UPS_READ(from[i]));
        break;
    case UPS_BF16:
        for (size_t i = 0; i < count; i++)
            ((ups_bf16 *)to)[i] = ups_to_bf16(UPS_READ(from[i]));
        break;
#else
    case UPS_I8:
    case UPS_U8:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)to)[i] = (uint8_t)from[i];
        break;
    case UPS_I16:
    case UPS_U16:
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)to)[i] = (uint16_t)from[i];
        break;
    case UPS_I32:
    case UPS_U32:
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)to)[i] = (uint32_t)from[i];
        break;
    case UPS_I64:
    case UPS_U64:
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)to)[i] = (uint64_t)from[i];
        break;
#endif
    case UPS_F32:
        for (size_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)UPS_READ(from[i]);
        break;
    default:
        for (size_t i = 0; i < count; i++)
            ((double *)to)[i] = (double)UPS_READ(from[i]);
    }
}

#undef UPS_READ
