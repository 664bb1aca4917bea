//go:build !linux

package oracle_test

import "time"

// threadCPU measures only on Linux.
func threadCPU(work func()) time.Duration {
	work()
	return 0
}
