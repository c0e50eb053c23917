package main

import (
	"runtime"
	"syscall"
)

// hugeHeapBytes is about the heap of a server under full load.
const hugeHeapBytes = 384 << 20

// preferHugePages asks for huge pages under the heap, which most distributions give only on request.
// The slice is never touched, so it costs no memory; once it is freed, its addresses keep the advice.
func preferHugePages() {
	_ = syscall.Madvise(make([]byte, hugeHeapBytes), syscall.MADV_HUGEPAGE) // a kernel without them is only slower
	runtime.GC()
}
