package dax_test

import (
	"net"
	"testing"
	"time"

	"sluice/shared/platform/aws/dax"
	"sluice/shared/platform/aws/dynamo"
	"sluice/shared/platform/aws/internal/fake"
	"sluice/shared/port"
)

// The real client meets a cluster that takes its connection and never speaks.
func TestReadsGoToTheTableWhenTheClusterIsSilent(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	cluster, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()

	d := fake.Deployment(fake.Service[struct{}](func(string, struct{}) any {
		item := fake.Object{"p": fake.Object{"S": "p"}, "s": fake.Object{"S": "s"}, "v": fake.Object{"N": "3"}}
		return fake.Object{"Responses": fake.Object{"sluice-test-state": []fake.Object{item}}}
	}))
	d.DAX = "daxs://" + cluster.Addr().String()
	table := d.Platform(dynamo.Attach, dax.Attach).Table

	if got, err := table.Get(t.Context(), port.Cached, port.Key{Partition: "p", Sort: "s"}); err != nil || got[0].Version != 3 {
		t.Errorf("got %v, %v; want the table's item", got, err)
	}
	if err := cluster.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	conn, err := cluster.Accept()
	if err != nil {
		t.Fatalf("the client never called the cluster: %v", err)
	}
	defer conn.Close()
}
