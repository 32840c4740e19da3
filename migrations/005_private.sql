-- +goose Up

-- The log has the hash of each key.
CREATE TABLE naming_keys (
    namespace text COLLATE "C" PRIMARY KEY,
    key       text NOT NULL
);

-- In hex, and empty for a skill that was in the log by name before its namespace had a naming key.
ALTER TABLE skills ADD tag text COLLATE "C" NOT NULL DEFAULT '';
CREATE INDEX skills_tag ON skills (publisher, tag) WHERE tag <> '';

-- The salt and text of a reason that the log has only as a hash. The column "reason" is then empty.
ALTER TABLE releases ADD private_reason jsonb;

-- Readers sign nothing, so the log does not have them. One that it does have is in team_members.
CREATE TABLE team_readers (
    nickname text COLLATE "C" NOT NULL REFERENCES accounts ON DELETE CASCADE,
    team     text COLLATE "C" NOT NULL,
    PRIMARY KEY (nickname, team)
);
CREATE INDEX team_readers_team ON team_readers (team);

-- Null for a key that does not expire.
ALTER TABLE account_keys ADD expires_at timestamptz;

-- The part of "downloads" from while the skill has been private, which goes when it is made public.
ALTER TABLE skills ADD private_downloads bigint NOT NULL DEFAULT 0;
UPDATE skills s SET private_downloads = downloads
WHERE private AND NOT EXISTS (SELECT FROM releases r WHERE (r.publisher, r.key) = (s.publisher, s.key) AND NOT r.private);
