// Probe uses the network for the tests of sandboxes, also where a container has no tool for that.
//
//	probe get URL               through the proxy that the variables name, even for localhost
//	probe send NETWORK ADDRESS  straight there, and for a stream prints the answer
//	probe serve ADDRESS         prints its port, and answers each connection
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const patience = 20 * time.Second

func main() {
	var err error
	switch os.Args[1] {
	case "get":
		err = get(os.Args[2])
	case "send":
		err = send(os.Args[2], os.Args[3])
	default:
		err = serve(os.Args[2])
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func get(address string) error {
	proxy, err := url.Parse(os.Getenv("HTTP_PROXY"))
	if err != nil {
		return err
	}
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}, Timeout: patience}
	response, err := client.Get(address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(os.Stdout, response.Body); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return errors.New(response.Status)
}

func send(network, address string) error {
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	if _, err := io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n"); err != nil || strings.HasSuffix(network, "gram") || network == "udp" {
		return err
	}
	answer, err := io.ReadAll(conn)
	_, body, answered := strings.Cut(string(answer), "\r\n\r\n")
	if !answered {
		return errors.Join(errors.New("no answer"), err)
	}
	fmt.Print(body)
	return nil
}

func serve(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from inside") }))
}
