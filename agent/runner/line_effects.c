#include "agent/runner/line_effects.h"

#include <string.h>

#include "common/base/text.h"

/* One that became a whole sequence, as a division does, is better known by its PTX. */
static void add_name(struct arena *arena, struct strlist *names, const struct ptx_instruction *it)
{
    bool is_single =
        it->sass.count == 1 && !(ptx_is(it, "div rcp sqrt") && strlist_has(it->parts, "rn"));

    strlist_add_unique(arena, names, is_single ? it->sass.items[0] : it->opcode);
}

static bool is_left(struct gpu_line line, const struct ptx_instruction *it)
{
    return ptx_is(it, PTX_ARITHMETIC) && (!line.has_sass || it->sass.count);
}

struct strlist line_arithmetic(struct arena *arena, struct gpu_line line)
{
    struct strlist names = {0};

    FOR_EACH (it, line.instructions)
        if (is_left(line, *it))
            add_name(arena, &names, *it);
    return names;
}

size_t line_multiplications(struct gpu_line line)
{
    size_t count = 0;

    FOR_EACH (it, line.instructions)
        count += is_left(line, *it) && ptx_is(*it, "mul");
    return count;
}

struct sums {
    size_t fused, of_products, all;
};

static struct sums sums_of(struct gpu_line line)
{
    struct sums sums = {0};

    FOR_EACH (it, line.instructions) {
        sums.fused += ptx_is(*it, "fma mad");
        sums.of_products += (*it)->products.count > 0;
        sums.all += ptx_is(*it, "add sub");
    }
    return sums;
}

struct strlist line_fused(struct arena *arena, struct gpu_line line, struct gpu_line unfused)
{
    struct sums own = sums_of(line), other = sums_of(unfused);
    bool is_fused_in_ptx =
        other.fused ? own.fused * other.of_products > other.fused * own.of_products : other.all > 0;
    struct strlist names = {0};

    FOR_EACH (it, line.instructions)
        if ((*it)->is_fused_by_ptxas || (is_fused_in_ptx && ptx_is(*it, "fma mad")))
            add_name(arena, &names, *it);
    return names;
}

struct strlist line_fusable(struct arena *arena, struct gpu_line line)
{
    struct strlist names = {0};

    FOR_EACH (it, line.instructions)
        if ((*it)->is_fusable)
            add_name(arena, &names, *it);
    return names;
}

struct strlist line_flushed(struct arena *arena, struct gpu_line line, struct gpu_line unflushed)
{
    struct strlist anyway = {0}, names = {0};
    bool has_doubles = false;

    FOR_EACH (it, unflushed.instructions) {
        strlist_add_unique(arena, &anyway, (*it)->opcode);
        has_doubles |= ptx_is(*it, "fma") && strlist_has((*it)->parts, "f64");
    }
    /* The library tests a double's range by comparing its upper half as a float. */
    FOR_EACH (it, line.instructions)
        if (strlist_has((*it)->parts, "ftz") && !strlist_has(anyway, (*it)->opcode) &&
            !(has_doubles && ptx_is(*it, "abs setp")))
            strlist_add_unique(arena, &names,
                               (*it)->sass.count == 1 && strstr((*it)->sass.items[0], ".FTZ")
                                   ? (*it)->sass.items[0]
                                   : (*it)->opcode);
    return names;
}

static bool is_approximate(const struct ptx_instruction *it)
{
    return strlist_has(it->parts, "approx") || strlist_has(it->parts, "full");
}

/* What tells one way to compute a function from another. The precise expf ends in the same
 * ex2.approx as the fast one, and differs in a range reduction with directed rounding. */
static const char *method_of(struct arena *arena, const struct ptx_instruction *it)
{
    if (!is_approximate(it) && !ptx_is(it, "div rcp sqrt") &&
        !(ptx_is(it, "fma") && !strlist_has(it->parts, "rn")))
        return NULL;
    return strlist_join(arena, strlist_without(arena, it->parts, STRLIST("ftz")), ".");
}

static struct strlist methods_of(struct arena *arena, struct gpu_line line)
{
    struct strlist methods = {0};

    FOR_EACH (it, line.instructions)
        if (method_of(arena, *it))
            strlist_add_unique(arena, &methods, method_of(arena, *it));
    return methods;
}

struct strlist line_approximated(struct arena *arena, struct gpu_line line, struct gpu_line exact)
{
    struct strlist own = methods_of(arena, line), other = methods_of(arena, exact);
    struct strlist names = {0}, shared = {0};

    FOR_EACH (it, line.instructions)
        if (is_approximate(*it))
            add_name(arena, strlist_has(other, method_of(arena, *it)) ? &shared : &names, *it);
    if (names.count || !strlist_without(arena, other, own).count)
        return names;
    /* A division may have become a multiplication by the reciprocal. */
    return shared.count ? shared : line_arithmetic(arena, line);
}

/* A bit for each of the constants 0 and 1 that it takes, of either sign. */
static unsigned constants_of(const struct ptx_instruction *it)
{
    unsigned constants = 0;

    /* 1 / x is a reciprocal, and 0 - x a negation. */
    for (size_t i = ptx_is(it, "div sub") ? 2 : 1; i < it->operands.count; i++) {
        const char *operand = it->operands.items[i];

        constants |= text_matches(operand, "0f[08]0000000 0d[08]000000000000000");
        constants |= text_matches(operand, "0f3[Ff]800000 0d3[Ff][Ff]0000000000000") << 1;
    }
    return ptx_is(it, "add sub") ? constants & 1 : constants;
}

struct strlist line_removed(struct arena *arena, struct gpu_line line, struct gpu_line unoptimized)
{
    bool has_arithmetic = line_arithmetic(arena, line).count > 0;
    struct strlist names = {0};
    unsigned constants = 0;

    FOR_EACH (it, line.instructions)
        constants |= is_left(line, *it) ? constants_of(*it) : 0;
    FOR_EACH (it, unoptimized.instructions)
        if ((*it)->is_called && ptx_is(*it, PTX_ARITHMETIC) &&
            (!has_arithmetic || constants_of(*it) & ~constants))
            add_name(arena, &names, *it);
    return names;
}

unsigned line_operations(struct gpu_line line, int number)
{
    enum { PRODUCT = 1, SUM = 2, OTHER = 4, DOUBLE_SHIFT = 3 };
    unsigned all = 0;

    FOR_EACH (it, line.instructions) {
        unsigned own = ptx_is(*it, "mul")       ? PRODUCT
                       : ptx_is(*it, "add sub") ? SUM
                       : ptx_is(*it, "fma mad") ? PRODUCT | SUM
                                                : OTHER;

        if (ptx_is(*it, PTX_ARITHMETIC) && (*it)->line->number == number)
            all |= strlist_has((*it)->parts, "f64") ? own << DOUBLE_SHIFT : own;
    }
    return all;
}
