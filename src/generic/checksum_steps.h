/* CRC-32 in parallel. The CRC is linear, so each stretch gives a part, and the parts add up. */
#ifndef UPS_GENERIC_CHECKSUM_STEPS_H
#define UPS_GENERIC_CHECKSUM_STEPS_H

#include "generic/frame.h"
#include "generic/group_steps.h"

/* A constant `b` leaves only masks and sums, which vectorize. */
UPS_INLINE uint32_t ups_crc_product(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    UPS_UNROLLED_32
    for (int bit = 31; bit >= 0; bit--) {
        product ^= -(a >> bit & 1) & b;
        b = ups_times_x(b);
    }
    return product;
}

/* What a CRC becomes when that many zero bytes follow. */
UPS_INLINE uint32_t ups_shift_crc(uint32_t crc, uint64_t bytes)
{
    for (uint32_t power = UPS_X_TO_8; bytes > 0; bytes /= 2) {
        if (bytes & 1)
            crc = ups_crc_product(crc, power);
        power = ups_crc_product(power, power);
    }
    return crc;
}

/* A unit is UPS_STRETCH_BYTES, in rows of a word for each lane. */
UPS_INLINE void ups_check_stretch(const ups_checksum_step *step, size_t unit)
{
    const uint64_t count = step->count_at ? *step->count_at : step->count;
    if (unit * UPS_STRETCH_BYTES >= count)
        return;
    const uint8_t *bytes = step->bytes + unit * UPS_STRETCH_BYTES;
    const uint32_t length = ups_in_unit(count, unit, UPS_STRETCH_BYTES);
    const uint32_t whole = length - length % (4 * UPS_ROW);
    uint32_t sums[UPS_OWN_LANES] = {0};
    for (const uint8_t *row = bytes; row < bytes + whole; row += 4 * UPS_ROW)
        UPS_EACH (lane, UPS_ROW)
            UPS_OWN(sums, lane) = ups_crc_product(UPS_OWN(sums, lane), UPS_X_TO_1024) ^
                                  ups_load_4(row + (size_t)4 * lane);
    uint32_t crc = 0;
    for (uint32_t lane = 0; lane < UPS_ROW; lane++)
        crc = ups_crc_product(crc ^ UPS_OF_LANE(sums, lane), UPS_X_TO_32);
    crc = ups_extend_crc(crc, bytes + whole, length - whole);
    if (UPS_LEADS)
        step->parts[unit] = ups_shift_crc(crc, count - unit * UPS_STRETCH_BYTES - length);
}

UPS_INLINE uint32_t ups_checksum_of(const uint32_t *parts, uint64_t count)
{
    uint32_t crc = 0;
    UPS_EACH (unit, (uint32_t)((count + UPS_STRETCH_BYTES - 1) / UPS_STRETCH_BYTES))
        crc ^= parts[unit];
    return ~(ups_crew_xor(crc) ^ ups_shift_crc(UINT32_MAX, count));
}

#endif
