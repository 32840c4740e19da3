// Package trust defines the signed statements of a registry's log, and the rules that
// decide who may make them. It does no I/O. The registry runs the rules before it
// appends a statement, and every client runs them again over its own copy of the log.
//
// A statement is a signed note (c2sp.org/signed-note) whose signatures are Ed25519 under
// the key name "agent-code". Its text is these lines, in this order:
//
//	agent-code statement 1  or 2, for those under "Private names"
//	registry ID             32 hex digits
//	namespace NICKNAME
//	kind KIND
//	time RFC3339            UTC, in seconds; the signer's claim, which decides nothing
//	signer KEY              an Ed25519 public key in unpadded base64url
//	by NICKNAME             only in a team's namespace: the account whose key the signer is
//
// and then the lines of its kind, of which those in brackets may be absent:
//
//	publisher       (none)                                the signer becomes the root key
//	key-add         previous, key, label, [scope]         signed by the root key
//	key-revoke      previous, key                         signed by the root key or by the key itself
//	root-rotate     previous, key                         signed by the old root key and by the new one
//	team            (none)                                signed by the root key of its first owner
//	member-add      previous, member, role                signed by an owner's root key; also changes a role
//	member-remove   previous, member                      the same
//	release         name, version, digest, [visibility]   signed by a live key of the publisher or team
//	withdraw        name, version, level, reason          the same, or by the log key
//
// "previous" is the ID of the namespace's last statement of the first seven kinds. A statement's
// ID is the SHA-256 of its text, not of the note, to which anyone can add a signature. A token's
// label may end in ", until RFC3339", after which the registry refuses that key.
//
// A statement has one spelling, and any other text is invalid. A later format may add
// kinds and lines but keeps the third line, so that a reader of this one still knows which
// namespace it must stop trusting.
//
// # Private names
//
// A namespace that publishes privately has one random naming key of 32 bytes, which the registry
// keeps for those who may read there. With every "_" of a name written as "-":
//
//	salt = HMAC-SHA256(naming key, name)
//	tag  = SHA-256(salt || name)
//
// Format 2 is these statements, whose hashes and salts are in hex:
//
//	naming-key      hash                                  the key's SHA-256, once; signed as a release of any name
//	release         tag, version, digest                  always private; the digest is SHA-256(salt || "VERSION DIGEST")
//	withdraw        tag, version, level, reason
//	reveal          name, salt                            makes the name and its tag one skill; signed as its release
//
// Once there is a naming key, a name that is new to the log counts only after its reveal. So a
// name has one history, and whether a statement counts is the same for readers and strangers.
// Only a signer can break that, with a false salt, and whoever has the key sees it.
//
// In either format the reason for a private release is "private:" and SHA-256(random salt || text).
// A scope gives a name that is not in the log as the first 32 digits of its tag.
//
// No statement of format 2 is anyone's "previous", and keys and members never take that format.
// So a reader of format 1 still follows who may sign, and every withdrawal by name.
package trust
