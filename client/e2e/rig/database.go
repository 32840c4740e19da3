package rig

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

var errNoPostgres = errors.New("Postgres is not installed")

// startCluster borrows the embedded Postgres of a registry that serves nobody, which knows
// how to find the programs and how to run them when we are root.
func startCluster(dir string) (*Process, error) {
	first, err := serve(dir, "127.0.0.1:0", nil)
	if err != nil {
		if strings.Contains(err.Error(), "apt install postgresql") {
			return nil, errNoPostgres
		}
		return nil, err
	}
	err = execute(databaseURL(socketOf(dir), "postgres"), "ALTER SYSTEM SET fsync = off", "ALTER SYSTEM SET max_connections = 500")
	first.Stop()
	if err := errors.Join(err, os.Setenv(clusterVariable, socketOf(dir))); err != nil {
		return nil, err
	}
	return serve(dir, "127.0.0.1:0", nil)
}

func socketOf(dataFolder string) string { return filepath.Join(dataFolder, "postgres", "socket") }

func databaseURL(socket, name string) string {
	// The link's own path may be too long for a socket.
	if target, err := os.Readlink(socket); err == nil {
		socket = target
	}
	return socketURL(socket, name)
}

func socketURL(socket, name string) string {
	return "postgres://registry@/" + name + "?sslmode=disable&port=5432&host=" + url.QueryEscape(socket)
}

func execute(url string, statements ...string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func newDatabase(t testing.TB) string {
	t.Helper()
	socket, name := os.Getenv(clusterVariable), "test_"+strings.ToLower(rand.Text())
	cluster := databaseURL(socket, "postgres")
	Check(t, execute(cluster, "CREATE DATABASE "+name))
	t.Cleanup(func() { Check(t, execute(cluster, "DROP DATABASE "+name+" WITH (FORCE)")) })
	return databaseURL(socket, name)
}

// Postgres is a server of one test's own, which waits for the disk and can be crashed.
type Postgres struct {
	t    testing.TB
	dir  string
	host *Process
}

// StartPostgres runs one until the test ends.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	if os.Getenv(clusterVariable) == "" {
		missing(t, "Postgres")
	}
	// Each start has another socket folder, so it is reached by the link, whose path must be short.
	dir, err := os.MkdirTemp("/tmp", "rig-")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	p := &Postgres{t: t, dir: dir}
	p.Start()
	t.Cleanup(func() { p.host.Stop() })
	return p
}

// Start brings it back after Crash.
func (p *Postgres) Start() {
	p.t.Helper()
	host, err := serve(p.dir, "127.0.0.1:0", nil)
	Check(p.t, err)
	p.host = host
}

// Crash ends it without a checkpoint, so that the next start has to replay its journal.
func (p *Postgres) Crash() {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, "postgres", "data", "postmaster.pid"))
	Check(p.t, err)
	pid, err := strconv.Atoi(strings.Fields(string(text))[0])
	Check(p.t, err)
	server, err := os.FindProcess(pid)
	Check(p.t, err)
	Check(p.t, server.Signal(syscall.SIGQUIT))
	p.host.Wait()
}

func (p *Postgres) newDatabase() string {
	p.t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	Check(p.t, execute(socketURL(socketOf(p.dir), "postgres"), "CREATE DATABASE "+name))
	return socketURL(socketOf(p.dir), name)
}

// DatabaseURL reaches the registry's database. An embedded one is there only while the registry runs.
func (r *Registry) DatabaseURL() string {
	if r.database == "" {
		return databaseURL(socketOf(r.Data), "postgres")
	}
	return r.database
}

// DB connects to the registry's database until the test ends.
func (r *Registry) DB() *pgx.Conn {
	r.t.Helper()
	conn, err := pgx.Connect(r.t.Context(), r.DatabaseURL())
	Check(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Exec runs a statement that must change at least one row.
func (r *Registry) Exec(sql string, args ...any) {
	r.t.Helper()
	conn := r.DB()
	defer conn.Close(r.t.Context())
	tag, err := conn.Exec(r.t.Context(), sql, args...)
	Check(r.t, err)
	if (tag.Update() || tag.Delete() || tag.Insert()) && tag.RowsAffected() == 0 {
		r.t.Fatalf("no row was changed by %s", sql)
	}
}

// Query returns the one value that a query yields.
func Query[T any](r *Registry, sql string, args ...any) (value T) {
	r.t.Helper()
	conn := r.DB()
	defer conn.Close(r.t.Context())
	Check(r.t, conn.QueryRow(r.t.Context(), sql, args...).Scan(&value))
	return value
}

// Dump returns the database as SQL, from pg_dump.
func (r *Registry) Dump() string {
	r.t.Helper()
	return Start(r.t, exec.Command(Need(r.t, "pg_dump"), "--no-owner", r.DatabaseURL())).Wait().Want(r.t, 0).Stdout
}

// Restore replaces the database with a dump and restarts the registry. The archives stay.
func (r *Registry) Restore(dump string) {
	r.t.Helper()
	psql := exec.Command(Need(r.t, "psql"), "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file=-", r.DatabaseURL())
	psql.Stdin = strings.NewReader("DROP SCHEMA public CASCADE; CREATE SCHEMA public;\n" + dump)
	Start(r.t, psql).Wait().Want(r.t, 0)
	r.Restart()
}

// Socket is the path of the Unix socket at which it listens. Its user is "registry".
func (p *Postgres) Socket() string { return filepath.Join(socketOf(p.dir), ".s.PGSQL.5432") }
