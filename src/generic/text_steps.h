/*
 * Every step of the text plans. A step is cut into independent units, and a crew does one at a
 * time: a warp, or a CPU thread. All of a crew runs the step's function, and the includer provides:
 *
 *   UPS_EACH(i, count), UPS_EACH_IN(lane, mask)   loops that the crew shares out
 *   UPS_EACH_AT_LEAST(lane, mask)                 the latter, or the whole row if that is quicker
 *   UPS_LEADS                                     true in one member
 *   UPS_CREW_LOCAL                                marks the arrays of a step that has one unit
 *   UPS_OWN_LANES, UPS_OWN, UPS_OF_LANE           a variable with a value for each of UPS_ROW lanes
 *   ups_crew_or, _sum and _xor                    combine the members' values
 *   ups_crew_meet                                 lets members read what others have written
 *   ups_pack_lanes                                stores the lanes in a mask side by side
 *   UPS_LOOKS_AHEAD, ups_expect                   how many rows ahead to prefetch, and the prefetch
 *   ups_note_last_seen, ups_move_all_to_front     the inner loops of move-to-front
 *   ups_crew_copy, ups_report, ups_send_word, UPS_UNROLLED_32
 *   ups_ones, ups_leading_zeros, ups_load_8, ups_load_4, ups_store_4, ups_swap_bytes
 */
#ifndef UPS_GENERIC_TEXT_STEPS_H
#define UPS_GENERIC_TEXT_STEPS_H

#include "generic/coding_steps.h"
#include "generic/link_steps.h"
#include "generic/recency_steps.h"
#include "generic/string_steps.h"
#include "generic/suffix_steps.h"

#endif
