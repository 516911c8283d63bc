package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/streamserde/streamserde/serde"
)

// Try describes what [Client.ID] would do, and changes nothing.
func (c *Client) Try(ctx context.Context, r serde.Registration) (string, error) {
	return call(ctx, c, func(ctx context.Context, api *sr.Client) (string, error) {
		id, err := c.lookUp(ctx, api, r)
		if !r.MayAdd || !errors.Is(err, errUnregistered) {
			return fmt.Sprintf("subject %s has the table's schema, with the id %d", r.Subject, id), err
		}
		if mode := subjectConfigOf(ctx, api, "/mode/", r.Subject).Mode; strings.HasPrefix(mode, "READONLY") || mode == "IMPORT" {
			return "", fmt.Errorf("subject %q in %s %w, and its mode is %s; set the mode to READWRITE, or have the schema registered", r.Subject, c, errUnregistered, excerpt(mode))
		}
		result, err := checkCompatibility(ctx, api, r)
		switch {
		case isNotFound(err):
			return fmt.Sprintf("subject %s does not exist; run would register the table's schema there", r.Subject), nil
		case err == nil && !result.Is:
			return "", fmt.Errorf("the table's schema is incompatible with subject %q in %s: %s; %s", r.Subject, c, excerpt(result.Messages...), incompatibleFix)
		default:
			return fmt.Sprintf("run would register the table's schema under subject %s", r.Subject),
				c.explain(fmt.Sprintf("holding the table's schema against subject %q", r.Subject), err)
		}
	})
}

// checkCompatibility makes the check that registering would. In Confluent's registry that is
// the endpoint for all versions. Apicurio's applies that endpoint to every version even at a
// level that is not transitive, so there the latest is checked instead. So it is where the
// endpoint is missing: Redpanda's check of the latest follows a transitive level.
func checkCompatibility(ctx context.Context, api *sr.Client, r serde.Registration) (sr.CheckCompatibilityResult, error) {
	const latest, all = -1, -2
	against := func(version int) (sr.CheckCompatibilityResult, error) {
		return api.CheckCompatibility(sr.WithParams(ctx, sr.Verbose), r.Subject, version, sr.Schema{Schema: r.Schema})
	}
	result, err := against(all)
	if isClientError(err) {
		return against(latest)
	}
	if err == nil && !result.Is {
		if level := subjectConfigOf(ctx, api, "/config/", r.Subject).Level; level != "" && !strings.HasSuffix(level, "_TRANSITIVE") {
			return against(latest)
		}
	}
	return result, err
}

type subjectConfig struct {
	Mode  string `json:"mode"`
	Level string `json:"compatibilityLevel"`
}

// subjectConfigOf returns a subject's mode or level. It returns nothing after an error,
// since a user may be allowed to register schemas but not to read those.
func subjectConfigOf(ctx context.Context, api *sr.Client, path, subject string) (s subjectConfig) {
	if err := api.Do(sr.WithParams(ctx, sr.DefaultToGlobal), http.MethodGet, path+url.PathEscape(subject), nil, &s); err != nil {
		return subjectConfig{}
	}
	return s
}
