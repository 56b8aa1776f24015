/**/fusion_node:
  ros__parameters:
    rules.tunnel_ahead: "next_category=tunnel, next_distance_m<200"
    rules.in_tunnel: "category=tunnel"
