// Package backup writes a whole registry into one stream, and fills an empty one from it.
//
// Format 1 is a gzipped tar of, in this order:
//
//	agent-registry-backup.json   a Header
//	tables/TABLE/N               the table's rows in the text form of COPY, cut anywhere into parts
//	archives/SHA256.zip          each archive that a release needs
//
// The rows are those of the header's schema version. Restoring builds that schema, loads them,
// and then migrates as an upgrade would, so no later version needs code for an older backup.
package backup

import (
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	format     = 1
	headerName = "agent-registry-backup.json"
	// partSize bounds memory: a tar entry states its size first, which COPY does not.
	partSize = 4 << 20
)

// Header describes a backup.
type Header struct {
	Format  int       `json:"format"`
	Schema  int64     `json:"schema"`
	Version string    `json:"version"`
	Made    time.Time `json:"made"`
	LogKey  string    `json:"log_key"`
	// HoldsLogSecret is false if the log key comes from REGISTRY_LOG_KEY.
	HoldsLogSecret bool    `json:"holds_log_secret"`
	LogEntries     int64   `json:"log_entries"`
	Archives       int     `json:"archives"`
	Tables         []Table `json:"tables"`
}

// Table gives the order of a table's columns in its rows.
type Table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
}

// Summary is what was written or restored.
type Summary struct {
	Header
	// Stored is less than Archives if the registry had lost some, or had other bytes for them, when the backup was made.
	Stored int
}

// tables lists all that any schema has had, each after those that it refers to. The database may
// hold others' tables too. Left out are signin_attempts and loose_archives, which are about one running service.
func tables() []string {
	return []string{
		"log_head", "log_entries", "log_hashes", "accounts", "account_keys", "team_members", "team_readers", "invites",
		"naming_keys", "skills", "releases", "vaults", "records",
	}
}

// sessionSettings make the text of a row the same whatever the server's defaults are.
const sessionSettings = `
	SET LOCAL client_encoding = 'UTF8'; SET LOCAL DateStyle = 'ISO'; SET LOCAL TimeZone = 'UTC'; SET LOCAL bytea_output = 'hex';
	SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;`

func (t Table) copyCommand(direction string) string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = pgx.Identifier{column}.Sanitize()
	}
	return "COPY " + pgx.Identifier{t.Name}.Sanitize() + " (" + strings.Join(columns, ", ") + ") " + direction
}
