// Stands in for a server of which only the open ports matter, and tries such ports.
//
//	ports listen 8000 53/udp                 answers HTTP with 200 on TCP, and echoes on UDP
//	ports dial 10.42.0.7:8000 10.42.0.7:53/udp   prints those that answer, dialling from $FROM if that is set
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"
)

const patience = 4 * time.Second

func listen(address string, udp bool) error {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if !udp {
		return http.ListenAndServe(address, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	}
	socket, err := net.ListenPacket("udp", address)
	for packet := make([]byte, 1); err == nil; {
		var sender net.Addr
		if _, sender, err = socket.ReadFrom(packet); err == nil {
			_, _ = socket.WriteTo(packet, sender)
		}
	}
	return err
}

func answers(address string, udp bool) bool {
	from := net.ParseIP(os.Getenv("FROM"))
	network, dialer := "tcp", net.Dialer{Timeout: patience, LocalAddr: &net.TCPAddr{IP: from}}
	if udp {
		network, dialer.LocalAddr = "udp", &net.UDPAddr{IP: from}
	}
	connection, err := dialer.Dial(network, address)
	if err != nil {
		return false
	}
	defer connection.Close()
	if udp {
		_ = connection.SetDeadline(time.Now().Add(patience))
		_, _ = connection.Write([]byte{0})
		_, err = connection.Read(make([]byte, 1))
	}
	return err == nil
}

func main() {
	var all sync.WaitGroup
	for _, target := range os.Args[2:] {
		place, udp := strings.CutSuffix(target, "/udp")
		all.Add(1)
		go func() {
			defer all.Done()
			if os.Args[1] == "listen" {
				log.Fatal(listen(place, udp))
			} else if answers(place, udp) {
				fmt.Println(target)
			}
		}()
	}
	if os.Args[1] == "listen" {
		ending := make(chan os.Signal, 1)
		signal.Notify(ending, syscall.SIGTERM)
		<-ending
		return
	}
	all.Wait()
}
