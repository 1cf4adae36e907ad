# Starts one member. Kubernetes expands a dollar sign before a parenthesis, hence the backquotes.
set -eu
server=`command -v postgres`
server=`readlink -f "$server"`
PATH=${server%/*}:$PATH

# PostgreSQL refuses root. Another user may not pass through the lab's directories, but can inherit an open one.
exec 9<"$VOLUME"
export PGDATA=/proc/self/fd/9/postgres LC_ALL=C
user=()
if [ "$EUID" = 0 ]; then
	chown -R 65534:65534 "$VOLUME"
	user=(setpriv --reuid=65534 --regid=65534 --clear-groups --pdeathsig=KILL)
fi
cd /

# A member that is killed while it fills its volume starts afresh.
if [ ! -d "$PGDATA" ]; then
	rm -rf "$PGDATA.new"
	if [ "$PGHOST" = "$PRIMARY" ]; then
		(umask 077 && echo "$PGPASSWORD" | "${user[@]}" tee "$PGDATA.password" >/dev/null)
		"${user[@]}" initdb --pgdata="$PGDATA.new" --username=postgres --pwfile="$PGDATA.password" --auth=scram-sha-256 --wal-segsize=1 --no-sync
		echo 'CREATE TABLE ledger (number bigint PRIMARY KEY)' | "${user[@]}" postgres --single -F -D "$PGDATA.new" postgres
		rm "$PGDATA.password"
	else
		until pg_isready --quiet --host="$PRIMARY"; do sleep 0.2; done
		"${user[@]}" pg_basebackup --host="$PRIMARY" --pgdata="$PGDATA.new" --write-recovery-conf --checkpoint=fast --no-sync
	fi
	mv "$PGDATA.new" "$PGDATA"
fi

# A copy of a live volume names a process that may still run, on the other site.
rm -f "$PGDATA/postmaster.pid"
chmod 700 "$PGDATA"
# Only processes die in the lab, so nothing needs to reach the disk.
"${user[@]}" postgres -c listen_addresses= -c unix_socket_directories="$PGHOST" -c fsync=off -c shared_buffers=16MB \
	-c dynamic_shared_memory_type=mmap -c hot_standby_feedback=on -c wal_keep_size=16MB &
# SIGTERM would make it wait for its clients.
trap 'kill -INT $!' TERM
wait $! || wait $!
