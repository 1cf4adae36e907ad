package credentials

// The Secrets in an agent's namespace from which a lost hub is rebuilt, each with its one entry.
const (
	// IdentitySecret has the agent's private key.
	IdentitySecret = "lifeboat-agent-identity"
	IdentityEntry  = "identity"
	// KeyCopiesSecret has the copies of buckets' keys, encrypted to that key.
	KeyCopiesSecret = "lifeboat-agent-key-copies"
	KeyCopiesEntry  = "copies"
)
