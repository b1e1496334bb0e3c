// Changelogs are for users, so they carry no commit hashes and no lists of our own packages' versions.
module.exports = {
  getReleaseLine: async ({ summary }) => `- ${summary.trim().replaceAll("\n", "\n  ")}`,
  getDependencyReleaseLine: async () => "",
};
