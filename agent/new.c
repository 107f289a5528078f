/* `culprit-agent new`: starts a reproducer from an example that already builds, runs and lints. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/commands.h"
#include "common/base/text.h"
#include "common/protocol/catalogue.h"

/* It takes the format, the id, the variant's name, its source and its axes. */
#define MANIFEST_TEMPLATE                                                                          \
    "{\n"                                                                                          \
    "  \"format\": %d,\n"                                                                          \
    "  \"id\": \"%s\",\n"                                                                          \
    "  \"title\": \"Say in one line what goes wrong\",\n"                                          \
    "  \"story\": [\"Say what the program computes, what it should give, and what it gave.\"],\n"  \
    "  \"citations\": [],\n"                                                                       \
    "  \"cause\": \"undetermined\",\n"                                                             \
    "  \"remedies\": [],\n"                                                                        \
    "  \"variants\": [{\n"                                                                         \
    "    \"name\": \"%s\",\n"                                                                      \
    "    \"sources\": [\"%s\"],\n"                                                                 \
    "    \"axes\": [%s],\n"                                                                        \
    "    \"checks\": [{\n"                                                                         \
    "      \"name\": \"cross\",\n"                                                                 \
    "      \"type\": \"f64\",\n"                                                                   \
    "      \"want\": \"0x0000000000000000\",\n"                                                    \
    "      \"excused_by\": [\"contract\", \"reassociate\", \"no-signed-zeros\", "                  \
    "\"excess-precision\"],\n"                                                                     \
    "      \"derivation\": \"x*y and y*x round alike, so their difference is +0.\"\n"              \
    "    }]\n"                                                                                     \
    "  }]\n"                                                                                       \
    "}\n"

static const char c_source[] =
    "#include \"culprit.h\"\n"
    "\n"
    "__attribute__((noinline)) double cross(double ax, double ay, double bx, double by)\n"
    "{\n"
    "    return ax * by - ay * bx;\n"
    "}\n"
    "\n"
    "int main(void)\n"
    "{\n"
    "    /* Volatile inputs keep the compiler from working the answer out itself. */\n"
    "    volatile double x = 0.1, y = 0.7;\n"
    "\n"
    "    culprit_check_f64(\"cross\", cross(x, y, x, y));\n"
    "    return 0;\n"
    "}\n";

static const char fortran_source[] =
    "program reproducer\n"
    "  use, intrinsic :: iso_fortran_env, only: real64\n"
    "  use culprit\n"
    "  implicit none\n"
    "  ! Volatile inputs keep the compiler from working the answer out itself.\n"
    "  real(real64), volatile :: a(2), b(2)\n"
    "\n"
    "  a = [0.1_real64, 0.7_real64]\n"
    "  b = a\n"
    "  call culprit_check('cross', a(1) * b(2) - a(2) * b(1))\n"
    "end program\n";

static const char cuda_source[] =
    "#include \"culprit.h\"\n"
    "\n"
    "__global__ void cross(double ax, double ay, double bx, double by, double *out)\n"
    "{\n"
    "    *out = ax * by - ay * bx;\n"
    "}\n"
    "\n"
    "int main(void)\n"
    "{\n"
    "    double result, *out;\n"
    "\n"
    "    /* Any CUDA error makes the result `skipped`, and never `wrong`. */\n"
    "    CULPRIT_CUDA(cudaMalloc(&out, sizeof *out));\n"
    "    cross<<<1, 1>>>(0.1, 0.7, 0.1, 0.7, out);\n"
    "    CULPRIT_CUDA(cudaGetLastError());\n"
    "    CULPRIT_CUDA(cudaDeviceSynchronize());\n"
    "    CULPRIT_CUDA(cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost));\n"
    "    culprit_check_f64(\"cross\", result);\n"
    "    return 0;\n"
    "}\n";

static const struct example {
    const char *variant, *file, *axes, *source;
} examples[] = {
    [LANGUAGE_C] = {"host", "main.c", "\"march\", \"fp\"", c_source},
    [LANGUAGE_CXX] = {"host", "main.cc", "\"march\", \"fp\"", c_source},
    [LANGUAGE_FORTRAN] = {"host", "main.f90", "\"march\", \"fp\"", fortran_source},
    [LANGUAGE_CUDA] = {"cuda", "main.cu", "\"fp\"", cuda_source},
};

static const struct example *choose_example(const struct settings *settings, struct error *error)
{
    const char *name = setting_text(settings, "language");
    int language = name ? text_index(name, language_names, COUNT_OF(examples)) : LANGUAGE_C;

    if (language >= 0)
        return &examples[language];
    error_set(error, "--language: '%s' is not one of c, c++, fortran and cuda", name);
    return NULL;
}

static bool check_id(const struct settings *settings, struct error *error)
{
    struct catalogue built_in;

    if (settings->operands.count != 1)
        return error_set(error, "give one id, such as 'my-case'");
    const char *id = settings->operands.items[0];
    if (!text_is_slug(id))
        return error_set(error,
                         "'%s' cannot be an id: use at most %d lower-case letters, digits and "
                         "hyphens, and --in to say where its folder goes",
                         id, SLUG_BYTES_MAX);
    if (!catalogue_load(settings->arena, (struct strlist){0}, &built_in, error))
        return false;
    return !catalogue_find(&built_in, id) ||
           error_set(error, "a built-in reproducer is called '%s'", id);
}

/* Never touches a folder that exists, and leaves none behind when it fails. */
static bool write_folder(struct arena *arena, const char *folder, const char *id,
                         const struct example *example, struct error *error)
{
    const char *manifest = arena_printf(arena, MANIFEST_TEMPLATE, MANIFEST_FORMAT, id,
                                        example->variant, example->file, example->axes);
    const char *manifest_path = arena_printf(arena, "%s/" MANIFEST_NAME, folder);
    const char *source_path = arena_printf(arena, "%s/%s", folder, example->file);

    if (mkdir(folder, 0777) != 0)
        return errno == EEXIST ? error_set(error, "%s already exists", folder)
                               : error_set_errno(error, "cannot make the folder %s", folder);
    if (file_write(manifest_path, manifest, strlen(manifest), 0666, error) &&
        file_write(source_path, example->source, strlen(example->source), 0666, error))
        return true;
    unlink(manifest_path);
    unlink(source_path);
    rmdir(folder);
    return false;
}

static enum exit_status new_run(const struct settings *settings, struct error *error)
{
    struct arena *arena = settings->arena;
    const struct example *example = choose_example(settings, error);
    const char *parent = setting_text(settings, "in");

    if (!example || !check_id(settings, error) || (parent && !directory_make(parent, error)))
        return EXIT_TROUBLE;
    const char *id = settings->operands.items[0];
    const char *folder = parent ? arena_printf(arena, "%s/%s", parent, id) : id;
    if (!write_folder(arena, folder, id, example, error))
        return EXIT_TROUBLE;

    const char *quoted = text_for_terminal(arena, text_for_shell(arena, STRLIST(folder)));
    printf("Made %s. Put your program in %s and describe it in " MANIFEST_NAME ", then:\n"
           "  culprit-agent lint %s\n"
           "  culprit-agent run --reproducers %s --only %s\n",
           quoted, example->file, quoted, quoted, id);
    return EXIT_DONE;
}

static const struct command_option options[] = {
    {.name = "language", .value = "NAME", .help = "c (the default), c++, fortran or cuda"},
    {.name = "in", .value = "DIR", .help = "make the folder there, not in the current one"},
    {0},
};

const struct command new_command = {
    .name = "new",
    .operands = "ID",
    .summary = "start a reproducer from a working example",
    .examples = "culprit-agent new my-case\n"
                "culprit-agent new my-case --language fortran --in reproducers\n",
    .options = {options},
    .run = new_run,
};
