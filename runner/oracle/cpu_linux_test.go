package oracle_test

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// threadCPU leaves out the stand-in, which shares the process, and the collector's background work.
func threadCPU(work func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
	work()
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)
	return time.Duration(after.Nano() - before.Nano())
}
