package rig

import (
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// Storage is where a registry keeps its rows and archives.
type Storage int

const (
	// Quick is a database in the shared Postgres, with the archives in a folder.
	Quick Storage = iota
	// External is a database in the shared Postgres, with the archives in an S3 server of its own.
	External
	// Embedded is the registry's default. It takes seconds to start: use it where it is the subject.
	Embedded
)

func (s Storage) String() string { return [...]string{"quick", "external", "embedded"}[s] }

// Options say how a registry is started.
type Options struct {
	Storage Storage
	// Postgres holds the database in place of the shared one. It may be nil.
	Postgres *Postgres
	// Env holds further variables, as NAME=VALUE.
	Env []string
}

// Registry is a running agent-registry. Stop, Kill, Signal and PID act on its newest process.
type Registry struct {
	*Process
	// URL stays the same across restarts.
	URL string
	// Data is the data folder, and Archives the folder that holds the archives, on any storage.
	Data, Archives string
	// Env is read at each start. The last value of a name counts.
	Env []string
	// S3 is the S3 server of External storage.
	S3 *Process

	t          testing.TB
	database   string
	earlierLog string
	s3Command  func() *exec.Cmd
	s3Address  string
}

// StartRegistry runs a registry with empty storage until the test ends.
func StartRegistry(t testing.TB, options Options) *Registry {
	t.Helper()
	if os.Getenv(binVariable) == "" {
		t.Fatal("TestMain must call rig.Main")
	}
	if os.Getenv(clusterVariable) == "" {
		missing(t, "Postgres")
	}
	r := &Registry{t: t}
	r.provide(options)
	r.launch()
	return r
}

// Replace destroys the registry, and leaves empty storage that Restart would serve at the same URL.
func (r *Registry) Replace(options Options) {
	r.t.Helper()
	r.Stop()
	Check(r.t, errors.Join(os.RemoveAll(r.Data), os.RemoveAll(r.Archives)))
	r.provide(options)
}

func (r *Registry) provide(options Options) {
	r.t.Helper()
	r.Data, r.Env, r.database = r.t.TempDir(), nil, ""
	r.Archives = filepath.Join(r.Data, "blobs")
	if options.Postgres != nil {
		r.database = options.Postgres.newDatabase()
	} else if options.Storage != Embedded {
		r.database = newDatabase(r.t)
	}
	if r.database != "" {
		r.Env = append(r.Env, "REGISTRY_DATABASE_URL="+r.database)
	}
	if options.Storage == External {
		r.startS3()
	}
	r.Env = append(r.Env, options.Env...)
}

// Command prepares agent-registry to run with this registry's settings, as its operator would.
func (r *Registry) Command(args ...string) *exec.Cmd { return command(r.Data, r.Env, args...) }

// Operate runs such a command to its end.
func (r *Registry) Operate(args ...string) Result {
	r.t.Helper()
	return Start(r.t, r.Command(args...)).Wait()
}

func command(data string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(Binary("agent-registry"), args...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + data, "REGISTRY_DATA=" + data}, env...)
	return cmd
}

// Replica starts another process on the same storage, which must not be Embedded.
func (r *Registry) Replica() *Registry {
	r.t.Helper()
	replica := &Registry{t: r.t, Data: r.Data, Archives: r.Archives, Env: slices.Clone(r.Env), S3: r.S3, database: r.database}
	replica.launch()
	return replica
}

func (r *Registry) launch() {
	r.t.Helper()
	r.URL = "http://" + FreeAddress(r.t)
	r.Restart()
	r.t.Cleanup(func() {
		if r.database == "" {
			r.Stop() // Its Postgres must be gone before its folder is removed.
		}
		r.Kill()
		if r.t.Failed() {
			log := r.Log()
			r.t.Logf("the end of the log of %s:\n%s", r.URL, log[max(0, len(log)-2000):])
		}
	})
}

// Restart stops the registry if it runs, and starts it again on the same port and storage.
func (r *Registry) Restart() {
	r.t.Helper()
	if r.Process != nil {
		r.earlierLog += r.Stop().Stderr
	}
	process, err := serve(r.Data, strings.TrimPrefix(r.URL, "http://"), r.Env)
	Check(r.t, err)
	r.Process = process
}

func serve(data, address string, env []string) (*Process, error) {
	p, err := start(command(data, env, "serve", "--data", data, "--listen", address))
	if err != nil {
		return nil, err
	}
	return p, p.await(func() bool { return strings.Contains(p.Stderr(), `"msg":"serving"`) })
}

// Log is what all its processes have logged, one JSON object a line. It may lag behind their answers.
func (r *Registry) Log() string { return r.earlierLog + r.Stderr() }

// WholeLog is Log with every request that was answered so far. It restarts the registry to be sure of them.
func (r *Registry) WholeLog() string {
	r.t.Helper()
	r.Restart()
	return r.Log()
}

// LogKey is the key that the registry announced at its last start.
func (r *Registry) LogKey() string { return gjson.Get(r.Stderr(), `..#(msg=="serving").log_key`).Str }

// Archive is the path of the file that holds a release's zip. Writing to it changes what is served.
func (r *Registry) Archive(publisher, name, version string) string {
	r.t.Helper()
	hash := Query[string](r, "SELECT archive FROM releases WHERE publisher = $1 AND name = $2 AND version = $3", publisher, name, version)
	return filepath.Join(r.Archives, hash[:2], hash+".zip")
}

func (r *Registry) startS3() {
	r.t.Helper()
	dir, address, secret := r.t.TempDir(), FreeAddress(r.t), rand.Text()
	r.S3, r.s3Address, r.Archives = nil, address, filepath.Join(dir, "archives")
	r.s3Command = func() *exec.Cmd {
		cmd := exec.Command(Need(r.t, "versitygw"), "--quiet", "--port", address, "posix", dir)
		cmd.Env = []string{"ROOT_ACCESS_KEY=test", "ROOT_SECRET_KEY=" + secret}
		return cmd
	}
	r.RestartS3()
	r.Env = append(r.Env, "REGISTRY_S3_ENDPOINT=http://"+address, "REGISTRY_S3_BUCKET=archives",
		"REGISTRY_S3_ACCESS_KEY=test", "REGISTRY_S3_SECRET_KEY="+secret)
}

// RestartS3 kills the S3 server if it runs, and starts it again with what it had.
func (r *Registry) RestartS3() {
	r.t.Helper()
	if r.S3 != nil {
		r.S3.Kill()
	}
	r.S3 = Start(r.t, r.s3Command())
	Check(r.t, r.S3.await(func() bool {
		conn, err := net.Dial("tcp", r.s3Address)
		return err == nil && conn.Close() == nil
	}))
}

// FreeAddress is an unused port on loopback. It is below the range that the system hands to
// outgoing connections, one of which could otherwise take it during a restart.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", 12000+mathrand.IntN(20000))
		if listener, err := net.Listen("tcp", address); err == nil {
			Check(t, listener.Close())
			return address
		}
	}
	t.Fatal("there is no free port")
	return ""
}
