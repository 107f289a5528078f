#include "tests/unit/test.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/file.h"
#include "common/base/random.h"

static struct arena arena;
struct arena *const test_arena = &arena;

static struct strlist folders;

uint64_t test_random(uint64_t *state)
{
    return random_next(state);
}

const char *test_read(const char *path)
{
    struct error error;
    struct file file;

    if (!file_read(&arena, arena_printf(&arena, SOURCE_DIR "/%s", path), SIZE_MAX, &file, &error))
        fail_msg("%s", error.message);
    return file.data;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_folders(void)
{
    for (size_t i = 0; i < folders.count; i++)
        nftw(folders.items[i], remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *test_folder(void)
{
    char *path = arena_strdup(&arena, "/tmp/culprit-test-XXXXXX");

    assert_non_null(mkdtemp(path));
    if (!folders.count)
        atexit(remove_folders);
    strlist_add(&arena, &folders, path);
    return path;
}

void assert_contains(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" does not contain \"%s\"", text ? text : "(null)", part);
}
