//go:build linux && (amd64 || arm64)

// The C half of the driver: the dispatch table, whose functions all enter Go
// through one gate, and what keeps the Go runtime from disturbing its host.

#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "_cgo_export.h"

enum { OUT_OF_RESOURCES = -5, INVALID_MEM_OBJECT = -38, INVALID_SAMPLER = -41, INVALID_OPERATION = -59 };

// The runtime's threads do not survive a fork, so a child must stay out of Go.
static int forked;

static void note_fork(void) { forked = 1; }

// Go and kernels need IEEE arithmetic, but a host may round otherwise, trap, or
// flush denormals, as any built with -ffast-math does. A new thread inherits that.
#ifdef __x86_64__
enum { IEEE_MODE = 0x1f80, STICKY_FLAGS = 0x3f };
static word float_mode(void) { return __builtin_ia32_stmxcsr(); }
static void set_float_mode(word mode) { __builtin_ia32_ldmxcsr(mode); }
#else
enum { IEEE_MODE = 0, STICKY_FLAGS = 0 };
static word float_mode(void) {
	word mode;
	__asm__ volatile("mrs %0, fpcr" : "=r"(mode));
	return mode;
}
static void set_float_mode(word mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

// swap_float_mode returns the thread's old mode. It avoids the costly write if it can.
static word swap_float_mode(word mode) {
	word old = float_mode();
	if ((old ^ mode) & ~(word)STICKY_FLAGS)
		set_float_mode(mode);
	return old;
}

// As it loads, the runtime takes these signals, and does not pass SIGURG on: a
// host written in Go would hang. The driver needs neither. Constructors with a
// priority run before the runtime's, and this file's other one after it.
static const int host_signals[] = {SIGURG, SIGPIPE};
static struct sigaction host_actions[2];
static word host_float_mode;

__attribute__((constructor(101))) static void save_host(void) {
	host_float_mode = swap_float_mode(IEEE_MODE);
	for (int i = 0; i < 2; i++)
		sigaction(host_signals[i], NULL, &host_actions[i]);
}

__attribute__((constructor)) static void restore_host(void) {
	swap_float_mode(host_float_mode);
	for (int i = 0; i < 2; i++)
		sigaction(host_signals[i], &host_actions[i], NULL);
	pthread_atfork(NULL, NULL, note_fork);
}

static int32_t enter(int entry, call *c) {
	if (forked)
		return OUT_OF_RESOURCES;
	word mode = swap_float_mode(IEEE_MODE);
	int32_t status = weftEnter(entry, c);
	swap_float_mode(mode);
	return status;
}

static void put_status(word to, int32_t status) {
	if (to)
		*(int32_t *)to = status;
}

// LISTn(word) is n parameters, and LISTn() passes them on.
#define LIST1(t) t a1
#define LIST2(t) LIST1(t), t a2
#define LIST3(t) LIST2(t), t a3
#define LIST4(t) LIST3(t), t a4
#define LIST5(t) LIST4(t), t a5
#define LIST6(t) LIST5(t), t a6
#define LIST7(t) LIST6(t), t a7
#define LIST8(t) LIST7(t), t a8
#define LIST9(t) LIST8(t), t a9
#define LIST10(t) LIST9(t), t a10
#define LIST11(t) LIST10(t), t a11
#define LIST12(t) LIST11(t), t a12
#define LIST13(t) LIST12(t), t a13
#define LIST14(t) LIST13(t), t a14
#define LIST0(t)

#define STATUS(name, n) \
	static int32_t weft_##name(LIST##n(word)) { \
		call c = {{LIST##n()}, 0}; \
		return enter(name, &c); \
	}
#define OBJECT(name, n) \
	static word weft_##name(LIST##n(word)) { \
		call c = {{LIST##n()}, 0}; \
		put_status(a##n, enter(name, &c)); \
		return c.result; \
	}
#define POINTER(name, n) \
	static word weft_##name(LIST##n(word)) { \
		call c = {{LIST##n()}, 0}; \
		enter(name, &c); \
		return c.result; \
	}
#define LOOKUP(...)
#define NO_STATUS(name, code) \
	static int32_t weft_##name(void) { return code; }
#define NO_OBJECT(name, n, code) \
	static word weft_##name(LIST##n(word)) { \
		put_status(a##n, code); \
		return 0; \
	}
#include "entries.h"

static void *weft_GetExtensionFunctionAddress(const char *name) {
	static const struct {
		const char *name;
		void *function;
	} named[] = {
		{"clIcdGetPlatformIDsKHR", weft_GetPlatformIDs},
#define STATUS(name, ...) {"cl" #name, weft_##name},
#define OBJECT STATUS
#define POINTER(...)
#define LOOKUP(...)
#define NO_STATUS(...)
#define NO_OBJECT(...)
#include "entries.h"
	};
	for (size_t i = 0; name && i < sizeof named / sizeof *named; i++)
		// Core functions are not found this way, but for one that loaders ask for.
		if (!strcmp(name, named[i].name) && (strstr(name, "KHR") || strstr(name, "INTEL") || !strcmp(name, "clGetPlatformInfo")))
			return named[i].function;
	return NULL;
}

static void *weft_GetExtensionFunctionAddressForPlatform(word platform, const char *name) {
	return platform ? weft_GetExtensionFunctionAddress(name) : NULL;
}

word dispatch_table(void) {
	static void *const table[] = {
#define STATUS(name, ...) weft_##name,
#define OBJECT STATUS
#define POINTER STATUS
#define LOOKUP STATUS
#define NO_STATUS STATUS
#define NO_OBJECT STATUS
#define DISPATCH_ONLY
#include "entries.h"
	};
	return (word)table;
}

// The symbols that ICD loaders look for.

void *clGetExtensionFunctionAddress(const char *name) { return weft_GetExtensionFunctionAddress(name); }
int32_t clIcdGetPlatformIDsKHR(LIST3(word)) { return weft_GetPlatformIDs(LIST3()); }
int32_t clGetPlatformInfo(LIST5(word)) { return weft_GetPlatformInfo(LIST5()); }

void call_back(word function, word a, word b, word c, word d) {
	((void (*)(LIST4(word)))function)(a, b, c, d);
	swap_float_mode(IEEE_MODE);
}

void call_back_text(word function, const char *text, word user_data) { call_back(function, (word)text, 0, 0, user_data); }
