#include "common/protocol/flag_policy.h"

#include <fnmatch.h>
#include <string.h>

#include "common/base/text.h"

/* The tables hold shell patterns with a space between them. */

/* Switches, and settings whose value is never a file or a program. */
static const char *const allowed[] = {
    /* GCC and Clang, with gfortran and flang */
    "-O -O[0-4gsz] -Ofast -g -g[0-3] -w -pedantic -pedantic-errors -ansi -std=* -pthread -static "
    "-static-lib* -shared -pie -no-pie -rdynamic -cpp -nocpp -D[A-Za-z_]* -U[A-Za-z_]* "
    "--param=[a-z]*=* -stdlib=libc++ -stdlib=libstdc++",
    "-march=* -mtune=* -mcpu=* -mfpmath=* -mfpu=* -mabi=* -mcmodel=* -mrecip=* -mveclibabi=* "
    "-mprefer-vector-width=* -msve-vector-bits=* -mbranch-protection=* -mbranch-cost=* "
    "-mmove-max=* -mstore-max=* -mstringop-strategy=* -mtls-dialect=* -malign-data=* "
    "-mpreferred-stack-boundary=* -mincoming-stack-boundary=* -mtune-ctrl=* -masm=*",
    "-ffp-*=* -fexcess-precision=* -fdenormal-fp-math=* -fcomplex-arithmetic=* -fp-model=* "
    "-fvect-cost-model=* -fsimd-cost-model=* -fveclib=* -falign-*=* -finline-limit=* "
    "-ftree-parallelize-loops=* -freorder-blocks-algorithm=* -fira-algorithm=* -fira-region=* "
    "-fstack-reuse=* -flifetime-dse=* -fstrict-flex-arrays=* -ftrivial-auto-var-init=* "
    "-fzero-call-used-regs=* -fcf-protection=* -fvisibility=* -ftls-model=* -fpack-struct=* "
    "-fabi-version=* -fopenmp-version=* -fopenmp=libomp -fopenmp=libgomp -flto-partition=* "
    "-flto=thin -flto=full -flto=auto -flto=1 -fsanitize=* -fno-sanitize=* -fsanitize-trap=* "
    "-fsanitize-recover=* -fno-sanitize-recover=* -fuse-ld=bfd -fuse-ld=gold -fuse-ld=lld "
    "-fuse-ld=mold",
    "-fcheck=* -ffpe-trap=* -ffpe-summary=* -finit-*=* -fmax-stack-var-size=* -fconvert=* "
    "-finline-matmul-limit=* -ftail-call-workaround=* -fcoarray=single -fcoarray=none",
    "-Wl,--as-needed -Wl,--no-as-needed -Wl,--gc-sections -Wl,--relax -Wl,--no-relax -Wl,-O[0-2] "
    "-Wl,-z,now -Wl,-z,lazy -Wa,-O[0-2s] -Wa,-mrelax-relocations=no",
    /* nvcc and ptxas */
    "-G -lineinfo -use_fast_math --use_fast_math -fmad=* --fmad=* -ftz=* --ftz=* -prec-div=* "
    "--prec-div=* -prec-sqrt=* --prec-sqrt=* -arch=* --gpu-architecture=* -code=* -gencode=* "
    "-maxrregcount=* --maxrregcount=* -rdc=* -dlto -dopt=on --std=* --opt-level=[0-4] -restrict "
    "--restrict --expt-relaxed-constexpr --extended-lambda -extra-device-vectorization "
    "--extra-device-vectorization -allow-unsupported-compiler --allow-expensive-optimizations=*",
    /* nvc and nvfortran */
    "-cuda -acc -Kieee -Knoieee -tp=* -gpu=* -mp=* -Mfma -Mnofma -Mvect -Mvect=* -Mnovect -Mflushz "
    "-Mnoflushz -Mdaz -Mnodaz -Mfprelaxed -Mnofprelaxed -Mfpapprox -Mnofpapprox -Munroll "
    "-Mnounroll -Mrecursive -Mbounds -Mfree -Mfixed -Mpreprocess -Mcache_align",
    /* icx and ifx */
    "-qopenmp -qopenmp-simd -xHost -xCORE-* -no-fma -no-ftz -no-vec -fimf-precision=*",
};

/* There are thousands of plain switches, with more in each release, and one with no value can name
 * nothing. These are the exceptions: they take the next word, or read or write files that the
 * compiler names itself. */
static const char *const switches = "-[fm][A-Za-z0-9]* -W[a-z]*";
static const char *const refused_switches =
    "-mllvm -mmlir -module* -multi* -filelist -framework -force* -fplugin* -fpass-plugin* -fdump* "
    "-fprofile* -fauto-profile* -fcs-profile* -fbranch-probabilities -ftest-coverage -fmodule* "
    "-fsave-* -fopt-info* -fcrash-* -ftime-trace* -fcompare-debug* -fsyntax-only -fself-test* "
    "-f*-path* -f*-dir -f*-dir-* -f*-file -f*-list -fatbin";

/* nvcc passes on what follows these, split at commas. */
static const char *const forwarders = "-Xcompiler --compiler-options -Xptxas --ptxas-options";
/* `-name value` is judged as `-name=value`. */
static const char *const two_words = "--param -arch -code -gencode -maxrregcount -tp -fp-model";

enum { FLAG_TEXT_MAX = 256 };

static bool matches(const char *patterns, const char *flag)
{
    char pattern[64];

    for (size_t length; (length = strcspn(patterns, " "));) {
        memcpy(pattern, patterns, length);
        pattern[length] = '\0';
        if (fnmatch(pattern, flag, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

static bool is_plain(const char *flag)
{
    static const char characters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-=.,:";

    return strlen(flag) <= FLAG_TEXT_MAX && flag[strspn(flag, characters)] == '\0';
}

static bool word_allowed(const char *flag)
{
    /* Through -Xcompiler, what follows a comma would be a flag of its own. */
    if (strstr(flag, ",-") && !text_starts(flag, "-Wl,") && !text_starts(flag, "-Wa,"))
        return false;
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        if (matches(allowed[i], flag))
            return true;
    if (flag[0] == '-' && flag[1] == 'W')
        return !strchr(flag, ',') && matches(switches, flag);
    return !strpbrk(flag, "=,:") && matches(switches, flag) && !matches(refused_switches, flag);
}

static bool flag_allowed(struct arena *arena, const char *flag)
{
    size_t name_length = strcspn(flag, "=");

    if (!is_plain(flag))
        return false;
    if (!flag[name_length] || !matches(forwarders, arena_copy(arena, flag, name_length)))
        return word_allowed(flag);

    struct strlist passed = strlist_split(arena, flag + name_length + 1, ",");
    for (size_t i = 0; i < passed.count; i++)
        if (!word_allowed(passed.items[i]))
            return false;
    return passed.count > 0;
}

bool flags_allowed(struct strlist flags, struct error *error)
{
    struct arena arena = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < flags.count; i++) {
        const char *flag = flags.items[i], *typed = flag;
        bool takes_next = matches(forwarders, flag) || matches(two_words, flag);
        if (takes_next) {
            const char *value = ++i < flags.count ? flags.items[i] : "";
            typed = text_trim(&arena, arena_printf(&arena, "%s %s", flag, value));
            flag = *value ? arena_printf(&arena, "%s=%s", flag, value) : "";
        }
        if (!flag_allowed(&arena, flag))
            ok = error_set(error,
                           "the flag \"%s\" is not on the allow-list, which takes only flags that "
                           "steer code generation and name no file or program",
                           text_from_output(&arena, typed, FLAG_TEXT_MAX));
    }
    arena_free(&arena);
    return ok;
}
