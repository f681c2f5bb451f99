"""How often CEDA finds what is there, and what is not, in simulated studies."""
