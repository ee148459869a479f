/*
 * List ranking's steps, after Helman and JaJa, for words of `size` bytes.
 *
 * One node in each block, chosen by a hash, is a splitter. A walker goes from each splitter to the
 * next, and leaves in every node its own number and the weight that it has passed, in the cache
 * line that it has just read. The walks are the nodes of a shorter list, which is ranked likewise.
 *
 * A walk also ends at a node that was visited before, so none goes on for ever. If the way from the
 * head ends properly it has no node twice, and so its weight alone says whether it has them all.
 */
#ifndef UPS_GENERIC_LIST_STEPS_H
#define UPS_GENERIC_LIST_STEPS_H

#include "cpu/words.h"
#include "list/list_launch.h"

#define UPS_VISITED(size) ((uint64_t)1 << (8 * (size)-1))
#define UPS_END(size)     (UPS_VISITED(size) - 1)
#define UPS_BROKEN(size)  (UPS_VISITED(size) - 2)

/* Once it is visited, these are its walker and its rank in the walk; later, its rank in the list.
 */
typedef struct ups_list_node {
    _Alignas(16) uint64_t link;
    uint64_t weight;
} ups_list_node;

UPS_INLINE ups_list_node ups_node_at(const void *nodes, size_t i, size_t size)
{
    if (size == 8)
        return ((const ups_list_node *)nodes)[i];
    const uint64_t both = ((const uint64_t *)nodes)[i];
    const ups_list_node node = {(uint32_t)both, both >> 32};
    return node;
}

UPS_INLINE void ups_set_node(void *nodes, size_t i, uint64_t link, uint64_t weight, size_t size)
{
    const ups_list_node node = {link, weight};
    if (size == 8)
        ((ups_list_node *)nodes)[i] = node;
    else
        ((uint64_t *)nodes)[i] = link | weight << 32;
}

/* The links of a whole list name every node but the head, and -1. */
UPS_INLINE uint64_t ups_head_of_level(const ups_list_step *step, size_t size)
{
    const uint64_t length = step->length;
    uint64_t head = step->head;
    if (step->link_sum) {
        const uint64_t all = length / 2 * ((length - 1) | 1);
        head = (all - 1 - ups_word_at(step->link_sum, 0, size)) & UPS_END(size);
    }
    return (head < length ? head : 0) >> step->shifted;
}

UPS_INLINE uint64_t ups_splitter_of(const ups_list_step *step, uint64_t head, uint64_t block)
{
    uint32_t hash = ((uint32_t)block ^ step->seed) * 0x9e3779b1U;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    const uint64_t node = block << step->shift | (hash >> 16 & (((uint64_t)1 << step->shift) - 1));
    return block == head >> step->shift ? head : node < step->count ? node : step->count - 1;
}

typedef struct ups_walker {
    uint64_t block, node, weight;
} ups_walker;

UPS_INLINE ups_walker ups_start_walk(const ups_list_step *step, uint64_t head, uint64_t block)
{
    const ups_walker walker = {block, ups_splitter_of(step, head, block), 0};
    return walker;
}

UPS_INLINE void ups_end_walk(const ups_list_step *step, ups_walker walker, uint64_t link,
                             size_t size)
{
    if (step->shift == UPS_TOP_SHIFT) {
        *step->ranked = link == UPS_END(size) && walker.weight == step->length ? step->length : 0;
        walker.weight = 0;
    }
    ups_set_node(step->above, walker.block, link, walker.weight, size);
}

/* Visits one node, and returns whether the walk goes on. */
UPS_INLINE bool ups_walk_on(const ups_list_step *step, uint64_t head, ups_walker *walker,
                            size_t size)
{
    const ups_list_node node = ups_node_at(step->nodes, walker->node, size);
    ups_set_node(step->nodes, walker->node, UPS_VISITED(size) | walker->block, walker->weight,
                 size);
    walker->weight += node.weight;
    walker->node = node.link;
    const uint64_t block = node.link >> step->shift;
    if (node.link >= step->count)
        ups_end_walk(step, *walker, node.link == UPS_END(size) ? node.link : UPS_BROKEN(size),
                     size);
    else if (step->shift != UPS_TOP_SHIFT && node.link == ups_splitter_of(step, head, block))
        ups_end_walk(step, *walker, block, size);
    else
        return true;
    return false;
}

UPS_INLINE void ups_pack_node(const ups_list_step *step, size_t i, size_t size)
{
    const uint64_t link = ups_word_at(step->next, i, size);
    const uint64_t other = link == 2 * UPS_VISITED(size) - 1 ? UPS_END(size) : UPS_BROKEN(size);
    ups_set_node(step->nodes, i, link < step->count ? link : other, 1, size);
}

/* For a list that was found whole. */
UPS_INLINE void ups_rank_node(const ups_list_step *step, ups_list_step_kind kind, size_t i,
                              size_t size)
{
    const ups_list_node node = ups_node_at(step->nodes, i, size);
    const uint64_t walk = node.link ^ UPS_VISITED(size);
    if (walk > (step->count - 1) >> step->shift)
        return;
    const uint64_t rank = ups_node_at(step->above, walk, size).weight + node.weight;
    if (kind == UPS_LIST_SPREAD) {
        ups_set_node(step->nodes, i, node.link, rank, size);
        return;
    }
    if (step->ranks)
        ups_set_word(step->ranks, i, rank, size);
    if (step->order && rank < step->length)
        ups_set_word(step->order, rank, i, size);
}

#endif
