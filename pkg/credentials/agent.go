package credentials

// The Secrets in an agent's namespace from which a lost hub is rebuilt, each with its one entry.
const (
	// IdentitySecret has the agent's private key.
	IdentitySecret, IdentityEntry = "lifeboat-agent-identity", "identity"
	// KeyCopiesSecret has the copies of buckets' keys, encrypted to that key.
	KeyCopiesSecret, KeyCopiesEntry = "lifeboat-agent-key-copies", "copies"
)
