// Links a file into the library.
#ifndef OST_BASE_EMBED_H
#define OST_BASE_EMBED_H

#define OST_EMBED_LABEL(name) ".global " name "\n.hidden " name "\n" name ":\n"

// Defines the character arrays `name`, which holds the file and a NUL, and `name`_end, which is that NUL.
#define OST_EMBED(name, path)                                                                                \
    __asm__(".pushsection .rodata\n" OST_EMBED_LABEL(#name) ".incbin \"" path "\"\n" OST_EMBED_LABEL(        \
        #name "_end") ".byte 0\n.popsection")

#endif
