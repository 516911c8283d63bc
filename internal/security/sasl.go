package security

import (
	"context"
	"errors"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// ClientOptions secure a client's connections. Clients that are given the result
// of one call share their tokens.
func (s Settings) ClientOptions() []kgo.Opt {
	opts := []kgo.Opt{kgo.Dialer(s.Dial)}
	if s.SASL != nil {
		opts = append(opts, kgo.SASL(diagnosingMechanism{s.SASL.mechanism()}))
	}
	return opts
}

func (s *SASL) mechanism() sasl.Mechanism {
	forSCRAM := func(context.Context) (scram.Auth, error) {
		password, err := s.password()
		return scram.Auth{User: s.Username, Pass: password}, err
	}
	switch s.Mechanism {
	case ScramSHA256:
		return scram.Sha256(forSCRAM)
	case ScramSHA512:
		return scram.Sha512(forSCRAM)
	case OAuthBearer:
		tokens := newTokenSource(s)
		return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
			token, err := tokens.Token()
			if err != nil {
				return oauth.Auth{}, err
			}
			return oauth.Auth{Token: token.AccessToken, Extensions: s.Extensions}, nil
		})
	case AWSMSKIAM:
		return aws.ManagedStreamingIAM(new(awsCredentials).retrieve)
	default:
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			password, err := s.password()
			return plain.Auth{User: s.Username, Pass: password}, err
		})
	}
}

func (s *SASL) password() (string, error) {
	if s.Username == "" {
		return "", &Error{Credentials, "kafka.sasl.username is empty", "set it"}
	}
	return s.Password.Read()
}

// diagnosingMechanism explains failures that come before the broker is asked, so that they
// are not mistaken for its refusal.
type diagnosingMechanism struct{ sasl.Mechanism }

func (m diagnosingMechanism) Authenticate(ctx context.Context, addr string) (sasl.Session, []byte, error) {
	session, first, err := m.Mechanism.Authenticate(ctx, addr)
	switch {
	case err == nil || errors.As(err, new(*Error)):
		return session, first, err
	case strings.Contains(err.Error(), "region"):
		return nil, nil, &Error{Credentials, "the broker's name does not show its AWS region", "set AWS_REGION"}
	default:
		return nil, nil, &Error{Credentials, err.Error(), "correct kafka.sasl"}
	}
}
