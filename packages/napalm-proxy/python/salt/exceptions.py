class SaltException(Exception):
    def __init__(self, message: object = "", info: object = None) -> None:
        super().__init__(message)
        self.message = self.strerror = str(message)
        self.info = info


class CommandExecutionError(SaltException):
    pass


class CommandNotFoundError(SaltException):
    pass


class MinionError(SaltException):
    pass


class SaltConfigurationError(SaltException):
    pass


class SaltInvocationError(SaltException, TypeError):
    pass


class SaltRenderError(SaltException):
    pass


class ArgumentValueError(CommandExecutionError):
    pass


class CheckError(CommandExecutionError):
    pass


class SaltClientError(SaltException):
    pass


class TimeoutError(SaltException):
    pass
