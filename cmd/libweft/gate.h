// What the C and Go halves of the driver share.

#ifndef WEFT_GATE_H
#define WEFT_GATE_H

#include <stddef.h>
#include <stdint.h>

// Every parameter in OpenCL is an integer or a pointer, which the 64-bit Linux
// ABIs pass alike. The upper half of a 32-bit one is undefined.
typedef uintptr_t word;

enum { MAX_PARAMS = 14 };

// A call is one call of an entry point, on its way to Go.
typedef struct {
	word args[MAX_PARAMS];
	word result;
} call;

enum {
#define STATUS(name, ...) name,
#define OBJECT STATUS
#define POINTER STATUS
#define LOOKUP(...)
#define NO_STATUS(...)
#define NO_OBJECT(...)
#include "entries.h"
};

#pragma GCC visibility push(hidden)

word dispatch_table(void);

// call_back calls a function of the host, which takes at most four parameters.
void call_back(word function, word a, word b, word c, word d);

// call_back_text calls a context's callback.
void call_back_text(word function, const char *text, word user_data);

#pragma GCC visibility pop

#endif
