#include "base/module.h"

#include <dlfcn.h>
#include <stddef.h>

// The dynamic linker looks beside the binary that holds this code, through its run path.
ost_status ost_module_load(const ost_module *module, void **address, ost_error *error) {
    void *library = dlopen(module->file, RTLD_NOW | RTLD_NODELETE);
    *address = library ? dlsym(library, module->symbol) : NULL;
    return *address ? OST_OK
                    : ost_fail(error, OST_UNAVAILABLE, "%s needs the module %s (%s); %s", module->purpose,
                               module->file, dlerror(), module->remedy);
}
