package postgres

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// gatherTime is the longest that data waits in the kernel for more to join it.
const gatherTime = 3 * time.Millisecond

// socket can let data gather before its reader is woken. The server sends 8 KB
// at a time, and waking for each piece costs both sides more than the rows do.
type socket struct {
	*net.TCPConn
	gather *atomic.Bool // set while a long result is being read
	raised bool         // the kernel's low-water mark is above one byte
}

// gatheringDial puts a socket beneath any TLS. A cancel request dials later, and needs none.
func (c *conn) gatheringDial(dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		plain, err := dial(ctx, network, address)
		if tcp, ok := plain.(*net.TCPConn); ok && c.pg == nil {
			return &socket{TCPConn: tcp, gather: &c.gather}, nil
		}
		return plain, err
	}
}

func (s *socket) Read(p []byte) (int, error) {
	if s.gather.Load() && s.raise() {
		n, err := s.TCPConn.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	if s.raised {
		s.raised = false
		if err := errors.Join(setLowWater(s.TCPConn, 1), s.SetReadDeadline(time.Time{})); err != nil {
			return 0, err
		}
	}
	return s.TCPConn.Read(p)
}

// raise makes the next read wait for a full buffer or for gatherTime, if the system can do that.
func (s *socket) raise() bool {
	s.raised = s.raised || setLowWater(s.TCPConn, readBufferSize) == nil
	return s.raised && s.SetReadDeadline(time.Now().Add(gatherTime)) == nil
}
