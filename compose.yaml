# Put DISCORD_TOKEN, NOVA_MODEL and the model's key in .env beside this file. See docs/container.md.
services:
  nova:
    build: .
    env_file: .env
    restart: unless-stopped
    volumes:
      - data:/data
    ports:
      # The dashboard, if it is on, for this machine only.
      - 127.0.0.1:${NOVA_DASHBOARD_PORT:-8000}:${NOVA_DASHBOARD_PORT:-8000}
    stop_grace_period: 30s
    read_only: true
    tmpfs:
      - /tmp
      - /config:mode=1777
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local

volumes:
  data:
