/* The twin of the loop in atom.c. Only link-time optimization sees both. */
enum { BANDS_MAX = 12, SLOTS = 64 };

extern int label[SLOTS];

void number_bands(int count)
{
    if (__builtin_expect(count > BANDS_MAX, 1))
        return;
    for (int slot = 0; slot < count; slot++)
        label[slot] = slot + 1;
}
