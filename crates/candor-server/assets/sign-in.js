const asked = new URLSearchParams(location.search);
const key = document.getElementById("key");
document.querySelector("[name=next]")?.setAttribute("value", asked.get("next") ?? "/");
if (asked.has("failed")) {
  document.getElementById("failed")?.removeAttribute("hidden");
  key?.setAttribute("aria-invalid", "true");
} else {
  key?.setAttribute("aria-describedby", "where");
}
key?.focus();
