#include "cpu/fill.h"

#include "runtime/numbers.h"

#include <string.h>

enum { LINE = 64 };

/* Up to a cache line, and then whole ones: a store across two takes twice as long. */
void ups_fill_words(const ups_cpu *cpu, void *to, size_t size, uint64_t start, uint64_t step,
                    size_t count)
{
    const size_t head = ups_min(-(uintptr_t)to % LINE / size, count);
    if (head > 0)
        cpu->level->iota(to, size, start, step, head);
    cpu->level->iota((char *)to + head * size, size, start + step * head, step, count - head);
}

void ups_fill_items(const ups_cpu *cpu, void *to, const void *item, size_t size, size_t count)
{
    if (size <= sizeof(uint64_t) && (size & (size - 1)) == 0) {
        uint64_t word = 0;
        memcpy(&word, item, size);
        ups_fill_words(cpu, to, size, word, 0, count);
        return;
    }
    /* Doubles what is written, until that is a block, and then repeats the block. */
    const size_t bytes = count * size;
    size_t pattern = ups_min(size, bytes);
    memcpy(to, item, pattern);
    for (size_t done = pattern; done < bytes;) {
        const size_t more = ups_min(pattern, bytes - done);
        memcpy((char *)to + done, to, more);
        done += more;
        pattern = pattern < UPS_BLOCK_BYTES ? done : pattern;
    }
}
