/* Many experiments change no instruction of the programs, so the tests' answer is known already. */
#include "agent/project/run_steps.h"

enum { OUTPUT_BYTES_MAX = 256 * 1024 * 1024 };

const char *programs_digest(struct project *project, const struct trial *trial,
                            struct compiler_calls calls)
{
    struct hash hash;

    for (size_t i = 0; i < calls.all.count; i++) {
        const struct compiler_call *call = &calls.all.items[i];
        struct arena scratch = {0};
        struct file file;

        map_put(project->arena, &project->output_digests,
                arena_printf(&scratch, "%s %s", call->output, call->unit ? call->unit : ""),
                file_read(&scratch, call->object ? call->object : call->output, OUTPUT_BYTES_MAX,
                          &file, NULL)
                    ? hash_of(project->arena, file.data, file.size)
                    : random_id(project->arena));
        arena_free(&scratch);
    }
    hash_start(&hash);
    hash_add_text(&hash, toolchain_key(project->arena, trial->recipe.toolchain));
    hash_add_list(&hash, trial->launcher.environment);
    for (size_t i = 0; i < project->output_digests.capacity; i++)
        if (project->output_digests.slots[i].key)
            hash_add_text(&hash, project->output_digests.slots[i].value);
    return hash_finish(&hash, project->arena);
}
