#!/usr/bin/env bash
# Runs the transport against express-rate-limit and nginx on loopback, and
# prints a Markdown table. It needs npm, nginx and curl, and takes two minutes.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
express_port=${EXPRESS_PORT:-18431} nginx_port=${NGINX_PORT:-18432}
servers=()
trap 'kill "${servers[@]}"; rm -rf "$work"' EXIT

(cd "$here" && go build -o "$work/limiters" .)
cd "$work"
cp "$here/express.js" .
npm install --silent --prefix . express@5 express-rate-limit@8
node express.js "$express_port" &
servers+=($!)

cat >nginx.conf <<CONF
daemon off;
master_process off;
pid nginx.pid;
error_log stderr crit;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  limit_req_zone \$binary_remote_addr zone=one:1m rate=20r/s;
  limit_req_status 429;
  server {
    listen 127.0.0.1:$nginx_port;
    location /limited { limit_req zone=one burst=20 nodelay; empty_gif; }
  }
}
CONF
nginx -p . -c nginx.conf -e stderr &
servers+=($!)

for port in "$express_port" "$nginx_port"; do
  curl --silent --output /dev/null --retry 20 --retry-connrefused --retry-delay 1 "http://127.0.0.1:$port/"
done
echo '| Limiter | Calls | Time / floor | Refusals | Failed calls |'
echo '|---|---|---|---|---|'
for mode in legacy draft-6 draft-7 draft-8; do
  ./limiters -name "express-rate-limit, $mode headers" -port "$express_port" -path "/$mode" -calls 450 -floor 20s
done
./limiters -name 'nginx limit_req, no budget sent' -port "$nginx_port" -path /limited -calls 621 -floor 30s
