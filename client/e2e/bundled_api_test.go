//go:build linux

package e2e

import (
	"compress/gzip"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func newAPIUser(t *testing.T, allowHosts any) (*coder, *outsideService) {
	entry := func(name, description, category, auth string) settings {
		return settings{"name": name, "description": description, "category": category, "auth": auth, "https": true, "cors": "yes", "url": "https://docs.invalid/" + name}
	}
	entries := []any{
		entry("Storms", "Weather\nwarnings", "Weather", "apiKey"), entry("OpenWeather", "Forecasts", "Weather", "No"),
		entry("Straße", "Maps", "Geocoding", "OAuth"), nil, settings{"name": "Bare", "description": nil},
	}
	for i := range 25 {
		entries = append(entries, entry(fmt.Sprint("Cat", i), "Pictures", "Animals", "No"))
	}
	catalogue := newOutsideService(t, func(http.Header, outsideRequest) (int, any) {
		return 200, settings{"count": len(entries), "entries": entries}
	})
	return newBundled(t, "public_api", settings{"catalogue_url": catalogue.URL, "allow_hosts": allowHosts}), catalogue
}

func callingAPI(url string) string { return calling("call_api", settings{"url": url}) }

func TestBundledCatalogueSearch(t *testing.T) {
	c, catalogue := newAPIUser(t, "")
	_, results := c.tries(inAuto,
		`search_public_apis {"query":"WEATHER"}`, "2 of 29 APIs match.\nOpenWeather (Weather; no key): Forecasts | https://docs.invalid/OpenWeather\nStorms (Weather; needs apiKey): Weather warnings",
		`search_public_apis {"category":"weather","needs_key":false}`, "1 of 29 APIs match.\nOpenWeather",
		`search_public_apis {"query":"maps strasse","needs_key":true}`, "1 of 29 APIs match.\nStraße",
		`search_public_apis {"category":"Animals"}`, "Cat19\n[go on with page=2]",
		`search_public_apis {"category":"Animals","page":2}`, "match.\nCat20",
		`search_public_apis {"query":"weather cats"}`, "0 of 29",
		`search_public_apis {"query":"cats API"}`, "25 of 29",
		`search_public_apis {"page":0}`, "page must be",
		`list_api_categories {}`, "Animals (25)\nGeocoding (1)\nWeather (2)")
	c.excludes(results[4], "go on")
	c.equal(len(catalogue.seen()), 1)
}

func TestBundledCatalogueWorksOffline(t *testing.T) {
	c, catalogue := newAPIUser(t, "")
	const search, refresh, found = `search_public_apis {"query":"storms"}`, `search_public_apis {"query":"storms","refresh":true}`, "1 of 29"
	catalogue.fail(outsideFault{status: 503}, outsideFault{status: 429, retryAfter: "0"})
	c.tries(inAuto, search, "no saved copy yet", search, found)

	catalogue.fail(outsideFault{status: 200}, outsideFault{200, "false", ""}, outsideFault{200, `{"entries":[]}`, ""}, outsideFault{429, "", "3600"})
	_, results := c.tries(inAuto, search, found, refresh, found, refresh, found, refresh, found, refresh, "HTTP 429")
	c.excludes(results[0], "saved on")
	for _, result := range results[1:] {
		c.includes(result, found, "the copy saved on")
	}

	cache := c.dataFiles("catalogue.json")[0]
	old := regexp.MustCompile(`"fetched": [\d.]+`).ReplaceAllString(c.Read(cache), `"fetched": 0`)
	c.Write(cache, old)
	catalogue.fail(outsideFault{status: 500})
	c.tries(inAuto, search, "saved on 1970-01-01")
	c.equal(c.Read(cache), old)

	for _, unusable := range []string{old[:50], strings.Replace(c.Read(cache), `"version": 1`, `"version": 2`, 1)} {
		c.Write(cache, unusable)
		catalogue.fail(outsideFault{status: 500})
		c.tries(inAuto, search, "no saved copy yet", search, found)
	}
}

func TestBundledAPICall(t *testing.T) {
	other := newOutsideService(t, func(http.Header, outsideRequest) (int, any) { return 200, "arrived" })
	site := serveSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			for block := strings.Repeat("x", 1<<16); r.Context().Err() == nil; {
				_, _ = io.WriteString(w, block)
			}
		case "/latin":
			w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
			w.Header().Set("Link", `</latin?page=2>; rel="next"`)
			_, _ = io.WriteString(w, "caf\xe9")
		case "/gzip":
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			_, _ = io.WriteString(packed, "unpacked"+strings.Repeat("x", 1<<20))
			_ = packed.Close()
		case "/binary":
			_, _ = io.WriteString(w, "\x89PNG\x00")
		case "/short":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "half")
		case "/go":
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		default:
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, "%s %s key=%s %s %s", r.Method, r.RequestURI, r.Header.Get("X-Key"), r.Header.Get("Content-Type"), body)
		}
	})
	c, _ := newAPIUser(t, []string{hostOf(site), hostOf(other.URL)})
	withKey := func(url, key string) string {
		return calling("call_api", settings{"url": url, "headers": settings{"x-key": key}})
	}
	_, results := c.tries(inAuto,
		callingAPI(site+"/endless"), "cut after 50000 bytes",
		calling("call_api", settings{"url": site + "/é x?a=1#top", "method": "post", "params": settings{"q": "a&b\n", "n": []any{1, true}}, "body": settings{"k": 1}}),
		`POST /%C3%A9%20x?a=1&n=1&n=true&q=a%26b%0A key= application/json {"k": 1}`,
		callingAPI(site+"/latin"), "Link: </latin?page=2>; rel=\"next\"\n\ncafé",
		callingAPI(site+"/binary"), "binary, and is not shown",
		callingAPI(site+"/gzip"), "or for one page]\n\nunpackedxxx",
		callingAPI(site+"/short"), "broke off",
		callingAPI(site+"/loop"), "6 redirects",
		callingAPI(site+"/go?to=file:///absent"), "not an http:// or https:// address",
		callingAPI("file://"+c.settingsFile()), "not an http:// or https:// address",
		withKey(site, "k\r\nX-Other: 1"), "line break",
		withKey(site+"/go?to=/here", "k"), "GET /here key=k",
		withKey(site+"/go?to="+other.URL, "k"), "arrived")
	c.equal(len(results[0]) < 51_000, true)
	c.equal(other.last().Header.Get("X-Key"), "")

	other.fail(outsideFault{429, "", "0"}, outsideFault{status: 204}, outsideFault{429, "slow down", "3600"})
	c.tries(inAuto, callingAPI(other.URL), "[empty body]", callingAPI(other.URL), "Retry-After: 3600\n\nslow down")
}

func TestBundledAPIRefusesPrivateAddresses(t *testing.T) {
	private, hits := countingSite(t)
	front := leadingSite(t, private)
	c, _ := newAPIUser(t, hostOf(front))
	pairs := []string{callingAPI(front + "/redirect"), "allow_hosts " + hostOf(private)}
	for _, host := range []string{"127.0.0.1", "LOCALHOST", "[::ffff:127.0.0.1]", "2130706433", "0x7f.1"} {
		pairs = append(pairs, callingAPI(strings.Replace(private, "127.0.0.1", host, 1)), "is a private address")
	}
	c.tries(inBypass, pairs...)
	c.equal(hits.Load(), 0)

	c.OK("skills", "set", "public_api", "allow_hosts", hostOf(front)+", "+hostOf(private))
	c.tries(inAuto, callingAPI(front+"/redirect"), "reached", callingAPI(strings.Replace(private, "127.0.0.1", "localhost", 1)), "is a private address")
	c.OK("skills", "set", "public_api", "allow_hosts", "localhost")
	c.tries(inAuto, callingAPI(private), "write HOST:PORT")
}

// The look-ups and the dialling are replaced, so nothing here opens a connection.
func TestBundledAPIGuardJudgesWhatIsDialled(t *testing.T) {
	c, _ := newAPIUser(t, "")
	const script = `
import socket, sys
from ipaddress import ip_address
import connection, guard

for text in """0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.100 192.168.0.1 198.18.0.1 224.0.0.1 255.255.255.255
        :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1:: 2001::1 fc00::1 fe80::1%1 fec0::1 ff0e::1""".split():
    assert guard.is_private(ip_address(text)), text
for text in "11.0.0.1 172.32.0.1 2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::".split():
    assert not guard.is_private(ip_address(text)), text

answers, dialled = [], []
def look_up(host, port, **_):
    if not answers:
        raise socket.gaierror()
    return [(0, 0, 0, "", (address, port)) for address in answers.pop(0)]
socket.getaddrinfo = look_up
socket.create_connection = lambda address, *_: dialled.append(address) or "socket"

def refused(check, *args):
    try:
        check(*args, [])
    except PermissionError:
        return True
    return False

answers[:] = [["11.0.0.1"], ["10.0.0.1"], ["11.0.0.1", "10.0.0.1"], ["10.0.0.1"]]
assert connection.connect("http://changing.invalid", []).connection.sock == "socket"
assert refused(connection.connect, "http://changing.invalid")
assert refused(connection.connect, "http://mixed.invalid")
assert dialled == [("11.0.0.1", 80)], dialled

assert refused(guard.check_for_proxy, guard.Endpoint("private.invalid", 80))
assert not refused(guard.check_for_proxy, guard.Endpoint("unknown.invalid", 80))
for host in "printer nas.lan. db.internal a.localhost 0x7f.1".split():
    assert refused(guard.check_for_proxy, guard.Endpoint(host, 80)), host
`
	cmd := c.Command(rig.Need(t, "python3"), "-B", "-c", script)
	cmd.Dir = filepath.Join(c.Data, "skills", "public_api")
	rig.Start(t, cmd).Wait().Want(t, 0)
}

func TestBundledAPIOverTLSAndProxies(t *testing.T) {
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "in private") }))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	t.Cleanup(secure.Close)
	address := secure.Listener.Addr().String()
	proxy := serveSite(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			fmt.Fprintf(w, "proxied %s for %s as %s", r.RequestURI, r.Host, r.Header.Get("Proxy-Authorization"))
			return
		}
		far, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer far.Close()
			_, _ = io.Copy(far, near)
		}()
		_, _ = io.Copy(near, far)
	})
	private, hits := countingSite(t)
	c, _ := newAPIUser(t, address+",api.invalid:80,api.invalid:443")
	c.tries(inAuto, callingAPI(secure.URL), "CERTIFICATE_VERIFY_FAILED")

	c.Write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	c.Setenv("SSL_CERT_FILE", c.Path("ca.pem"))
	c.Setenv("HTTP_PROXY", "http://a:b@"+hostOf(proxy))
	c.Setenv("https_proxy", hostOf(proxy))
	_, results := c.tries(inAuto, callingAPI("http://api.invalid/"), "proxied http://api.invalid/")
	c.excludes(results, "Basic")
	c.OK("config", "set", "sandbox.env", "HTTP_PROXY")
	c.tries(inAuto, callingAPI(secure.URL), "in private",
		callingAPI("http://api.invalid/v1?a=b"), "proxied http://api.invalid/v1?a=b for api.invalid as Basic YTpi",
		callingAPI("https://api.invalid/"), "not valid for 'api.invalid'",
		callingAPI(strings.Replace(private, "127.0.0.1", "0x7f.1", 1)), "is a private address")
	c.equal(hits.Load(), 0)
}
