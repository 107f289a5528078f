/* Defines UNDER_ADDRESS_SANITIZER in such a build, which GCC shows by a macro and clang by a
 * feature. */
#ifndef CULPRIT_BASE_SANITIZER_H
#define CULPRIT_BASE_SANITIZER_H

#if defined(__SANITIZE_ADDRESS__)
#define UNDER_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define UNDER_ADDRESS_SANITIZER
#endif
#endif

#endif
