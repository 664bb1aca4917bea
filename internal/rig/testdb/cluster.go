package testdb

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// ErrNoPostgres says that PostgreSQL is not installed.
var ErrNoPostgres = errors.New("PostgreSQL's initdb is neither on PATH nor in /usr/lib/postgresql")

// Postgres is a private cluster that listens on the loopback address only.
type Postgres struct {
	Bin  string // the folder of its programs, psql among them
	Port int

	password string
	restart  func() error
	server   *exec.Cmd
	exited   chan struct{}
}

// StartPostgres makes a cluster in dir and starts it, with settings of the form
// name=value. PostgreSQL does not run as root, so root hands dir to the postgres
// user, who has to be able to reach it.
func StartPostgres(dir string, settings ...string) (*Postgres, error) {
	bin, err := findPostgres()
	if err != nil {
		return nil, err
	}
	p := &Postgres{Bin: bin, password: rand.Text()}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	passwordFile := filepath.Join(dir, "password")
	if err := os.WriteFile(passwordFile, []byte(p.password), 0o600); err != nil {
		return nil, err
	}
	owner, err := serverProcess(dir, passwordFile)
	if err != nil {
		return nil, err
	}
	// md5 spares each of many short connections the key stretching of SCRAM.
	initdb := p.command(dir, owner, "initdb", "-D", "data", "-U", "km", "--auth=md5", "--pwfile=password",
		"--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("initdb: %w\n%s", err, output)
	}
	p.restart = func() error { return p.listen(dir, owner, settings) }
	// Another process may take the free port before the server does.
	for range 3 {
		if err = p.start(dir, owner, settings); err == nil {
			return p, nil
		}
	}
	return nil, err
}

// findPostgres returns the folder of the programs: the one in KM_TEST_POSTGRES_BIN, or else that of those installed.
func findPostgres() (string, error) {
	if bin := os.Getenv("KM_TEST_POSTGRES_BIN"); bin != "" {
		return filepath.Abs(bin)
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb)
		return filepath.Dir(initdb), err
	}
	installed, _ := filepath.Glob("/usr/lib/postgresql/[1-9][0-9]/bin/initdb")
	if len(installed) == 0 {
		return "", ErrNoPostgres
	}
	return filepath.Dir(installed[len(installed)-1]), nil
}

func (p *Postgres) command(dir string, owner *syscall.SysProcAttr, program string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.Bin, program), arguments...)
	command.Dir, command.SysProcAttr = dir, owner
	return command
}

func (p *Postgres) start(dir string, owner *syscall.SysProcAttr, settings []string) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	p.Port = listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	return p.listen(dir, owner, settings)
}

// Restart stops the server as a crash would, and starts it again on its port.
func (p *Postgres) Restart() error {
	p.Stop()
	return p.restart()
}

func (p *Postgres) listen(dir string, owner *syscall.SysProcAttr, settings []string) error {
	log, err := os.Create(filepath.Join(dir, "server.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	p.server = p.command(dir, owner, "postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(p.Port), "-k", "")
	for _, setting := range settings {
		p.server.Args = append(p.server.Args, "-c", setting)
	}
	p.server.Stdout, p.server.Stderr = log, log

	started := make(chan error)
	p.exited = make(chan struct{})
	go func() {
		// Linux ties the server's life to the thread that started it.
		runtime.LockOSThread()
		defer close(p.exited)
		started <- p.server.Start()
		_ = p.server.Wait() // the log says why it ended
	}()
	if err := <-started; err != nil {
		return err
	}
	if err := p.awaitReady(); err != nil {
		p.Stop()
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, output)
	}
	return nil
}

func (p *Postgres) awaitReady() error {
	giveUp := time.After(time.Minute)
	for {
		err := p.Exec("postgres")
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return err
		case <-giveUp:
			return err
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// URL is how the superuser reaches a database. The one named postgres is always there.
func (p *Postgres) URL(database string) string {
	return fmt.Sprintf("postgres://km:%s@127.0.0.1:%d/%s?sslmode=disable", p.password, p.Port, database)
}

// Stop ends the server without a checkpoint and waits for it. Its files stay.
func (p *Postgres) Stop() {
	if p.server.Process.Signal(syscall.SIGQUIT) != nil {
		_ = p.server.Process.Kill() // Windows has no signals
	}
	<-p.exited
}
