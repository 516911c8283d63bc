package securitytest

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"
)

// A TokenServer grants signed JWTs for client credentials at /token, and serves
// its key at /jwks. A token's subject is the client, and its audience the one asked for.
type TokenServer struct {
	URL     string
	Granted atomic.Int64 // how many tokens
	Down    atomic.Bool  // makes /token answer 503
}

// NewTokenServer serves on loopback until the test ends. Like some real ones, it
// echoes a wrong secret.
func NewTokenServer(t testing.TB, secret string, life time.Duration) *TokenServer {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	s, mux, encode := new(TokenServer), http.NewServeMux(), base64.RawURLEncoding.EncodeToString
	mux.HandleFunc("GET /jwks", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","use":"sig","alg":"RS256","kid":"1","e":"AQAB","n":%q}]}`, encode(key.N.Bytes()))
	})
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		client, given, _ := r.BasicAuth()
		given, _ = url.QueryUnescape(given)
		switch {
		case s.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case given != secret || r.FormValue("grant_type") != "client_credentials":
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, "wrong secret "+given+r.FormValue("client_secret"))
			return
		}
		claims := fmt.Appendf(nil, `{"jti":"%d","iss":%q,"sub":%q,"aud":%q,"scope":%q,"iat":%d,"exp":%d}`,
			s.Granted.Add(1), s.URL, client, r.FormValue("audience"), r.FormValue("scope"), time.Now().Unix(), time.Now().Add(life).Unix())
		signed := encode([]byte(`{"alg":"RS256","typ":"JWT","kid":"1"}`)) + "." + encode(claims)
		digest := sha256.Sum256([]byte(signed))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
		if err != nil {
			t.Error(err)
		}
		fmt.Fprintf(w, `{"access_token":%q,"token_type":"Bearer","expires_in":%d}`, signed+"."+encode(signature), int(life.Seconds()))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}
