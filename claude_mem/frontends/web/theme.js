// Light or dark. A plain script, because a module would run after the first paint, with a flash.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const currentTheme = () => localStorage.getItem("theme") ?? systemTheme();

  const apply = () => {
    document.documentElement.dataset.theme = currentTheme();
    document.getElementById("theme")?.setAttribute("aria-pressed", currentTheme() === "dark");
  };

  // Choosing what the system has goes back to following it.
  const toggle = () => {
    const wanted = currentTheme() === "dark" ? "light" : "dark";
    if (wanted === systemTheme()) localStorage.removeItem("theme");
    else localStorage.setItem("theme", wanted);
    apply();
  };

  apply();
  system.addEventListener("change", apply);
  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", toggle);
    apply();
  });
}
